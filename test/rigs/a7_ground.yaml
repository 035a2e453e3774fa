# A sphere that skids until it rolls, and a tall box that skids to a stop.
simulation: {duration: 1.5}
ground: {stiffness: 1e7, damping_ratio: 0.3, friction: 0.3}
bodies:
  sphere: {pos: [0, 1, 0.1], mass: 5, shape: {sphere: 0.1}, vel: [2, 0, 0]}
  box: {pos: [0, 0, 0.5], mass: 100, shape: {box: [0.4, 0.4, 1]}, vel: [2, 0, 0]}
