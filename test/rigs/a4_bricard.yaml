# The IFToMM Bricard mechanism: 30 rows for five bodies, and yet it moves.
simulation: {duration: 9}
bodies:
  bar1: {pos: [0.5, 0, 0], mass: 1, inertia: [0.00166666667, 0.0841666667, 0.0841666667]}
  bar2: {pos: [1, 0, -0.5], mass: 1, inertia: [0.0841666667, 0.0841666667, 0.00166666667]}
  bar3: {pos: [1, -0.5, -1], mass: 1, inertia: [0.0841666667, 0.00166666667, 0.0841666667]}
  bar4: {pos: [0.5, -1, -1], mass: 1, inertia: [0.00166666667, 0.0841666667, 0.0841666667]}
  bar5: {pos: [0, -1, -0.5], mass: 1, inertia: [0.0841666667, 0.0841666667, 0.00166666667]}
hinges:
  pin1: {between: [ground, bar1], pos: [0, 0, 0], axis: [0, 0, 1]}
  pin2: {between: [bar1, bar2], pos: [1, 0, 0], axis: [0, 1, 0]}
  pin3: {between: [bar2, bar3], pos: [1, 0, -1], axis: [1, 0, 0]}
  pin4: {between: [bar3, bar4], pos: [1, -1, -1], axis: [0, 0, 1]}
  pin5: {between: [bar4, bar5], pos: [0, -1, -1], axis: [0, 1, 0]}
  pin6: {between: [bar5, ground], pos: [0, -1, 0], axis: [1, 0, 0]}
joints:
  corner: {pos: [1, -1, -1], body: bar3}
