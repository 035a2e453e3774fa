# A hand drags 50 kg up over a fixed post. The result is the capstan law.
simulation: {duration: 1 s}
joints:
  centre: {pos: [0, 0, 0], fixed: true}
  load: {pos: [-0.1, 0, -20], mass: 50 kg}
  hand: {pos: [5, 0, 0.1], mass: 200 kg, gravity: false}
sheaves:
  post: {joint: centre, axis: [0, 1, 0], radius: 0.1 m, friction: 0.3, locked: true}
ropes:
  line: {between: [load, hand], via: [post], axial_stiffness: 1e7 N, damping: 5e3 N*s/m}
