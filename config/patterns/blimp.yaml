# Which error drives which motors, after the paper's Figure 6.
pattern:
  - {from: pitch, to: [aft, fore]}
  - {from: roll, to: [left, right]}
  - {from: altitude, to: [fore, aft], share: lift}
  - {from: altitude, to: [left, right], share: lift}
  - {from: forward, to: [thrust_left, thrust_right]}
  - {from: sideways, to: side}
