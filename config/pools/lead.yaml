# Ours: P and D in one module. The hidden neuron's low slope keeps it linear, so that out ≈ −(1.2·in − past in).
# It opposes its input; a mutation of the weights or links turns it round.
modules:
  - name: lead
    inputs: [in]
    outputs: [out]
    hidden: [past]
    connections:
      - {from: in, to: out, weight: -1.2}
      - {from: in, to: past, weight: 1}
      - {from: past, to: out, weight: 4}
    slopes: {past: 0.25}
  - name: lead_same
    inputs: [in]
    outputs: [a, b]
    hidden: [past]
    connections:
      - {from: in, to: [a, b], weight: -1.2}
      - {from: in, to: past, weight: 1}
      - {from: past, to: [a, b], weight: 4}
    slopes: {past: 0.25}
  - name: lead_opposite
    inputs: [in]
    outputs: [a, b]
    hidden: [past]
    connections:
      - {from: in, to: [a, -b], weight: -1.2}
      - {from: in, to: past, weight: 1}
      - {from: past, to: [a, -b], weight: 4}
    slopes: {past: 0.25}
