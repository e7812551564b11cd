# Ours: P and D in one module, which opposes its input. `past` follows the input with a lag, and its low slope keeps it
# linear. `command` takes it from a little more than the input, and the last connection amplifies the difference.
modules:
  - name: lead
    inputs: [in]
    outputs: [out]
    hidden: [past, command]
    connections:
      - {from: in, to: past, weight: 1}
      - {from: in, to: command, weight: 1.12}
      - {from: past, to: command, weight: -4}
      - {from: command, to: out, weight: negative}
    slopes: {past: 0.25, command: 20}
    time_constants: {past: 6, command: 1}
  - name: lead_same
    inputs: [in]
    outputs: [a, b]
    hidden: [past, command]
    connections:
      - {from: in, to: past, weight: 1}
      - {from: in, to: command, weight: 1.12}
      - {from: past, to: command, weight: -4}
      - {from: command, to: [a, b], weight: negative}
    slopes: {past: 0.25, command: 20}
    time_constants: {past: 6, command: 1}
  - name: lead_opposite
    inputs: [in]
    outputs: [a, b]
    hidden: [past, command]
    connections:
      - {from: in, to: past, weight: 1}
      - {from: in, to: command, weight: 1.12}
      - {from: past, to: command, weight: -4}
      - {from: command, to: [a, -b], weight: negative}
    slopes: {past: 0.25, command: 20}
    time_constants: {past: 6, command: 1}
