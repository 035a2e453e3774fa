# A bar that swings down, up the other side, and onto a stop beyond half a turn.
simulation: {duration: 1}
bodies:
  bar: {pos: [0.5, 0, 0], mass: 10, inertia: [0.01, 0.833333333, 0.833333333], spin: [0, 4, 0], vel: [0, 0, -2]}
hinges:
  pin:
    between: [ground, bar]
    pos: [0, 0, 0]
    axis: [0, 1, 0]
    max_angle: 200 deg
    stop_stiffness: 1e5 N*m/rad
    stop_damping_ratio: 0
