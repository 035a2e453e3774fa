# Each shape, each connection, a loop, a turned body, a contact and applied loads.
simulation: {duration: 1}
ground: {stiffness: 1e5, friction: 0.5}
bodies:
  cart: {pos: [0, 0, 2], mass: 20, shape: {box: [0.6, 0.4, 0.2]}}
  arm: {pos: [0.5, 0, 1.6], mass: 2, inertia: [0.1, 0.2, 0.2]}
  bob: {pos: [1.3, 0, 1.2], mass: 1, shape: {sphere: 0.15}, force: [0, 3, 0]}
  wheel:
    pos: [-1.2, 0, 1]
    mass: 5
    shape: {cylinder: [0.4, 0.1]}
    rotation: {axis: [1, 0, 0], angle: 90 deg}
    view: {color: red}
  egg: {pos: [0, -1, 0.3], mass: 2, shape: {ellipsoid: [0.4, 0.2, 0.3]}, torque: [0, 0, 0.5]}
  block: {pos: [2, 1, 1], mass: 12, inertia: [0.13, 0.4, 0.45], gravity: false, spin: [1, 2, 3]}
hinges:
  shoulder: {between: [cart, arm], pos: [0, 0, 1.8], axis: [0, 1, 0], min_angle: -3, max_angle: 3}
  axle: {between: [wheel, ground], pos: [-1.2, 0, 1], axis: [0, 2, 0], torque: 0.8}
slides:
  rail: {between: [ground, cart], axis: [1, 0, 0], min_travel: -0.5, max_travel: 1, force: 10}
balls:
  wrist: {between: [arm, bob], pos: [1, 0, 1.4]}
contacts:
  knock: {between: [bob, egg], stiffness: 1e4}
