# An excavator's arm with its bucket linkage, in open loop: 30 rows, of which 3 are redundant.
simulation: {duration: 5}
bodies:
  boom: {pos: [2, 0, 2.3], mass: 900, inertia: [1500, 1500, 1500]}
  stick: {pos: [4.6, 0, 2.3], mass: 450, inertia: [330, 330, 330]}
  bucket: {pos: [5.4, 0, 0.5], mass: 600, inertia: [90, 90, 90]}
  rocker: {pos: [5.45, 0, 1.5], mass: 25, inertia: [0.6, 0.6, 0.6]}
  link: {pos: [5.75, 0, 1.4], mass: 25, inertia: [0.7, 0.7, 0.7]}
hinges:
  boom_pin: {between: [ground, boom], pos: [0, 0, 1], axis: [0, 1, 0]}
  stick_pin: {between: [boom, stick], pos: [4, 0, 3], axis: [0, 1, 0]}
  bucket_pin: {between: [stick, bucket], pos: [5.5, 0, 1], axis: [0, 1, 0]}
  rocker_pin: {between: [stick, rocker], pos: [5.25, 0, 1.35], axis: [0, 1, 0]}
  link_pin: {between: [rocker, link], pos: [5.65, 0, 1.65], axis: [0, 1, 0]}
  loop_pin: {between: [link, bucket], pos: [5.85, 0, 1.15], axis: [0, 1, 0]}
joints:
  base1: {pos: [0.5, 0, 0.5], fixed: true}
  tip1: {pos: [1.8, 0, 2.4], body: boom}
  base2: {pos: [2, 0, 3], body: boom}
  tip2: {pos: [3.8, 0, 3.6], body: stick}
  base3: {pos: [4.5, 0, 3], body: stick}
  tip3: {pos: [5.65, 0, 1.65], body: rocker}
  teeth: {pos: [5, 0, 0], body: bucket}
cylinders:
  ram1: &ram
    between: [base1, tip1]
    bore: 0.12
    rod: 0.07
    stroke: 1
    retracted_length: 1.802172887  # each starts at mid-stroke
    dead_volume: 1 L
    bulk_modulus: 1.2 GPa
    supply_pressure: 210 bar
    friction: {viscous: 5e4}
    valve: {rated_flow: 100 L/min, rated_pressure_drop: 70 bar}
    pressure_a: 140 bar
    pressure_b: 72 bar
    command: {table: [[0, 0.3], [2, -0.2], [4, 0]], interpolation: hold}
  ram2:
    <<: *ram
    between: [base2, tip2]
    retracted_length: 1.397366596
    pressure_a: 70 bar
    pressure_b: 131 bar
    command: {table: [[0, -0.2], [2, 0.1], [4, 0]], interpolation: hold}
  ram3:
    <<: *ram
    between: [base3, tip3]
    retracted_length: 1.273414785
    pressure_a: 84 bar
    pressure_b: 126 bar
    command: {table: [[0, 0.4], [2, -0.4], [4, 0]], interpolation: hold}
