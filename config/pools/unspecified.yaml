# The paper's second condition on the cartpole: with no connections given, evolution finds the structure.
modules:
  - name: unspecified
    inputs: [in]
    outputs: [out]
