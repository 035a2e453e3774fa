# The IFToMM double four-bar, which passes through flat ten times: 35 rows, of which 6 are redundant.
simulation: {duration: 10}
bodies:
  crank1: &crank {pos: [0, 0, 0.5], mass: 1, inertia: [0.0833333333, 0.0833333333, 0.001], vel: [0.5, 0, 0], spin: [0, 1, 0]}
  crank2: {<<: *crank, pos: [1, 0, 0.5]}
  crank3: {<<: *crank, pos: [2, 0, 0.5]}
  coupler1: &coupler {pos: [0.5, 0, 1], mass: 1, inertia: [0.001, 0.0833333333, 0.0833333333], vel: [1, 0, 0]}
  coupler2: {<<: *coupler, pos: [1.5, 0, 1]}
hinges:
  foot1: {between: [ground, crank1], pos: [0, 0, 0], axis: [0, 1, 0]}
  foot2: {between: [ground, crank2], pos: [1, 0, 0], axis: [0, 1, 0]}
  foot3: {between: [ground, crank3], pos: [2, 0, 0], axis: [0, 1, 0]}
  pin1: {between: [crank1, coupler1], pos: [0, 0, 1], axis: [0, 1, 0]}
  pin2: {between: [crank2, coupler1], pos: [1, 0, 1], axis: [0, 1, 0]}
  pin3: {between: [crank2, coupler2], pos: [1, 0, 1], axis: [0, 1, 0]}
  pin4: {between: [crank3, coupler2], pos: [2, 0, 1], axis: [0, 1, 0]}
joints:
  top: {pos: [0, 0, 1], body: crank1}
