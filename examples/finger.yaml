# A finger of two links strikes an elliptic wheel. Which torques, of up to 100 N m, leave the wheel spinning fastest?
# The figures are those of opty's example after Posa (2013), whose best is 5.07 rad/s. With no torque it is 1.41 rad/s.
# The links hang at 20 and 45 degrees from straight down.

simulation: {duration: 3}

bodies:
  rod: {pos: [0.684040287, 0, -1.879385242], mass: 4, inertia: [5.33333333, 5.33333333, 5.33333333]}
  finger:
    pos: [3.489400917, 0, -5.880090827]
    mass: 9.42477796
    inertia: [23.5619449, 23.5619449, 23.5619449]
    rotation: {axis: [0, -1, 0], angle: 45 deg}
    shape: {ellipsoid: [1, 1, 3]}
  wheel:
    pos: [2.52, 0, -10]
    mass: 6.28318531
    inertia: [7.85398163, 7.85398163, 7.85398163]
    shape: {ellipsoid: [1, 1, 2]}

hinges:
  shoulder:
    between: [ground, rod]
    pos: [0, 0, 0]
    axis: [0, -1, 0]
    torque: {table: [[0, 0], [1, 0], [2, 0], [3, 0]]}
  knuckle:
    between: [rod, finger]
    pos: [1.368080573, 0, -3.758770483]
    axis: [0, -1, 0]
    torque: {table: [[0, 0], [1, 0], [2, 0], [3, 0]]}
  axle: {between: [ground, wheel], pos: [2.52, 0, -10], axis: [0, -1, 0]}

contacts:
  touch: {between: [finger, wheel], stiffness: 6000}
