# The IFToMM spatial slider-crank, with a ball in place of its universal joint. The rod is skew to every axis.
simulation: {duration: 5}
bodies:
  crank: {pos: [0, 0.1, 0.16], mass: 0.12, inertia: [1e-4, 1e-4, 1e-5], spin: [6, 0, 0], vel: [0, -0.24, 0]}
  rod:
    pos: [0.1, 0.05, 0.1]
    mass: 0.5
    inertia: [[0.0024, 0.0008, 0.0016], [0.0008, 0.0036, -0.0008], [0.0016, -0.0008, 0.0024]]
    spin: [1.066666667, -0.533333333, 1.333333333]
    vel: [0.12, -0.24, 0]
  block: {pos: [0.2, 0, 0], mass: 2, inertia: [1e-4, 1e-4, 1e-4], vel: [0.24, 0, 0]}
hinges:
  bearing: {between: [ground, crank], pos: [0, 0.1, 0.12], axis: [1, 0, 0]}
balls:
  big_end: {between: [crank, rod], pos: [0, 0.1, 0.2]}
  small_end: {between: [rod, block], pos: [0.2, 0, 0]}
slides:
  guide: {between: [ground, block], axis: [1, 0, 0]}
