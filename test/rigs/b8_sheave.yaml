# Two masses on a stiff, massless rope over a sheave, with half a turn of wrap. The results are in closed form.
simulation: {duration: 1.2 s}
joints:
  axle: {pos: [0, 0, 0], fixed: true}
  heavy: {pos: [0.2, 0, -3], mass: 120 kg}
  light: {pos: [-0.2, 0, -3], mass: 80 kg}
sheaves:
  wheel: {joint: axle, axis: [0, 1, 0], radius: 0.2 m, inertia: 2 kg*m^2, friction: 0.1}
ropes:
  line: {between: [light, heavy], via: [wheel], axial_stiffness: 1e7 N, damping: 1e4 N*s/m}
