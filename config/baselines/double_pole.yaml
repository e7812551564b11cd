# Tunes the double pole's PID baseline: one loop for each input. Its champion is double_pole.json.
base: ../double_pole.yaml
network:
  architecture: pid
  weight_limit: 10
