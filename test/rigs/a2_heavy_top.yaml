# A fast top on a ball joint. The figures are those of Exudyn's example heavyTop.py.
simulation: {duration: 1}
bodies:
  top:
    pos: [0, 1, 0]
    mass: 15
    inertia: [0.234375, 0.46875, 0.234375]
    spin: [0, 150, -4.61538]
    vel: [4.61538, 0, 0]
balls:
  pivot: {between: [ground, top], pos: [0, 0, 0]}
