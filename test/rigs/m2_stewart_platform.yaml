# A Stewart platform in open loop. The legs run from a radius of 1.5 m on the floor to one of 1 m, 1.5 m higher.
simulation: {duration: 3}
bodies:
  platform: {pos: [0.1, 0, 2], mass: 2000, inertia: [900, 1200, 1500]}
joints:
  mark: {pos: [1, 0, 2], body: platform}
  base1: {pos: [1.477211630, -0.260472267, 0], fixed: true}
  top1: {pos: [0.642787610, -0.766044443, 1.5], body: platform}
  base2: {pos: [1.477211630, 0.260472267, 0], fixed: true}
  top2: {pos: [0.642787610, 0.766044443, 1.5], body: platform}
  base3: {pos: [-0.513030215, 1.409538931, 0], fixed: true}
  top3: {pos: [0.342020143, 0.939692621, 1.5], body: platform}
  base4: {pos: [-0.964181415, 1.149066665, 0], fixed: true}
  top4: {pos: [-0.984807753, 0.173648178, 1.5], body: platform}
  base5: {pos: [-0.964181415, -1.149066665, 0], fixed: true}
  top5: {pos: [-0.984807753, -0.173648178, 1.5], body: platform}
  base6: {pos: [-0.513030215, -1.409538931, 0], fixed: true}
  top6: {pos: [0.342020143, -0.939692621, 1.5], body: platform}
cylinders:
  leg1: &leg
    between: [base1, top1]
    bore: 0.063
    rod: 0.036
    stroke: 0.8
    retracted_length: 1.389376056  # each starts at mid-stroke
    dead_volume: 0.2 L
    bulk_modulus: 1.2 GPa
    supply_pressure: 210 bar
    friction: {viscous: 5000}
    valve: {rated_flow: 38 L/min, rated_pressure_drop: 70 bar}
    pressure_a: 90 bar
    pressure_b: 115 bar
    command: {table: [[0, 0.3], [1, -0.3], [2, 0]], interpolation: hold}
  leg2:
    <<: *leg
    between: [base2, top2]
    command: {table: [[0, -0.2], [1, 0.2], [2, 0]], interpolation: hold}
  leg3:
    <<: *leg
    between: [base3, top3]
    command: {table: [[0, 0.1], [1, -0.1], [2, 0]], interpolation: hold}
  leg4:
    <<: *leg
    between: [base4, top4]
    command: {table: [[0, 0.4], [1, -0.4], [2, 0]], interpolation: hold}
  leg5:
    <<: *leg
    between: [base5, top5]
    command: {table: [[0, -0.3], [1, 0.3], [2, 0]], interpolation: hold}
  leg6:
    <<: *leg
    between: [base6, top6]
    command: {table: [[0, 0.2], [1, -0.2], [2, 0]], interpolation: hold}
