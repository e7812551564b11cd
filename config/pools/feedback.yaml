# One connection into a neuron that feeds itself. A negative loop leads its input, and a positive one lags it.
modules:
  - name: feedback
    inputs: [in]
    outputs: [out]
    connections:
      - {from: in, to: out}
      - {from: out, to: out}
