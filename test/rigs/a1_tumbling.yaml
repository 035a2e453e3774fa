# A free body that spins about its middle axis, and so flips over again and again.
simulation: {duration: 10, gravity: [0, 0, 0]}
bodies:
  block: {pos: [0, 0, 0], mass: 1, inertia: [2, 3, 4], spin: [0.2, 5, 0]}
joints:
  y_axis: {body: block, pos: [0, 1, 0]}
