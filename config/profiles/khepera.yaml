# A Khepera I with the six front sensors of the paper. It is driven over its serial port, not through the bridge.
radius: 0.0275
wheel_base: 0.053
max_speed: 0.08
sensing: khepera
sensors: [{name: ir0}, {name: ir1}, {name: ir2}, {name: ir3}, {name: ir4}, {name: ir5}]
