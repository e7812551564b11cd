# The paper's control condition on the cartpole: one connection, so nearly a direct encoding.
modules:
  - name: direct
    inputs: [in]
    outputs: [out]
    connections:
      - {from: in, to: out}
