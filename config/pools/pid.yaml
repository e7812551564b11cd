# The paper's proportional, integral and derivative modules (Figure 5), with structure only.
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
  - name: i
    inputs: [in]
    outputs: [out]
    hidden: [sum]
    connections:
      - {from: in, to: sum}
      - {from: sum, to: sum}
      - {from: sum, to: out}
  - name: i_same
    inputs: [in]
    outputs: [a, b]
    hidden: [sum]
    connections:
      - {from: in, to: sum}
      - {from: sum, to: sum}
      - {from: sum, to: [a, b]}
  - name: i_opposite
    inputs: [in]
    outputs: [a, b]
    hidden: [sum]
    connections:
      - {from: in, to: sum}
      - {from: sum, to: sum}
      - {from: sum, to: [a, -b]}
  - name: d
    inputs: [in]
    outputs: [out]
    hidden: [past]
    connections:
      - {from: in, to: out}
      - {from: in, to: past}
      - {from: past, to: out}
  - name: d_same
    inputs: [in]
    outputs: [a, b]
    hidden: [past]
    connections:
      - {from: in, to: [a, b]}
      - {from: in, to: past}
      - {from: past, to: [a, b]}
  - name: d_opposite
    inputs: [in]
    outputs: [a, b]
    hidden: [past]
    connections:
      - {from: in, to: [a, -b]}
      - {from: in, to: past}
      - {from: past, to: [a, -b]}
