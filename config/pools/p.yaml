# The paper's proportional modules (Figure 5): one output, two identical or two opposite.
modules:
  - name: p
    inputs: [in]
    outputs: [out]
    connections:
      - {from: in, to: out}
  - name: p_same
    inputs: [in]
    outputs: [a, b]
    connections:
      - {from: in, to: [a, b]}
  - name: p_opposite
    inputs: [in]
    outputs: [a, b]
    connections:
      - {from: in, to: [a, -b]}
