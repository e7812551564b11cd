# The paper's "PID 2": the modules of `pid`, starting with the signs that make them integrate and differentiate.
# D has two positive weights and one negative, as there. It opposes a rising error, as the blimp needs.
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
      - {from: sum, to: sum, weight: positive}
      - {from: sum, to: out}
  - name: i_same
    inputs: [in]
    outputs: [a, b]
    hidden: [sum]
    connections:
      - {from: in, to: sum}
      - {from: sum, to: sum, weight: positive}
      - {from: sum, to: [a, b]}
  - name: i_opposite
    inputs: [in]
    outputs: [a, b]
    hidden: [sum]
    connections:
      - {from: in, to: sum}
      - {from: sum, to: sum, weight: positive}
      - {from: sum, to: [a, -b]}
  - name: d
    inputs: [in]
    outputs: [out]
    hidden: [past]
    connections:
      - {from: in, to: out, weight: negative}
      - {from: in, to: past, weight: positive}
      - {from: past, to: out, weight: positive}
  - name: d_same
    inputs: [in]
    outputs: [a, b]
    hidden: [past]
    connections:
      - {from: in, to: [a, b], weight: negative}
      - {from: in, to: past, weight: positive}
      - {from: past, to: [a, b], weight: positive}
  - name: d_opposite
    inputs: [in]
    outputs: [a, b]
    hidden: [past]
    connections:
      - {from: in, to: [a, -b], weight: negative}
      - {from: in, to: past, weight: positive}
      - {from: past, to: [a, -b], weight: positive}
