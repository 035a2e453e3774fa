# One valve lifts two cylinders. The lighter load goes all the way up before the heavier one starts.
simulation: {duration: 6}
joints:
  foot1: {pos: [0, 0, 0], fixed: true}
  foot2: {pos: [1, 0, 0], fixed: true}
  light: {pos: [0, 0, 1], mass: 1000}
  heavy: {pos: [1, 0, 1], mass: 3000}
cylinders:
  first: &ram
    between: [foot1, light]
    guided: true
    bore: 0.063
    rod: 0.036
    stroke: 0.5
    retracted_length: 1
    dead_volume: 0.1 L
    friction: {viscous: 1e4}
    stop_stiffness: 6e8
    port_a: caps
    port_b: rods
  second: {<<: *ram, between: [foot2, heavy]}
volumes:
  supply: {pressure: 210 bar}
  tank: {pressure: 0}
  caps: {volume: 0}
  rods: {volume: 0}
valves:
  valve: {supply: supply, tank: tank, a: caps, b: rods, rated_flow: 38 L/min, rated_pressure_drop: 70 bar, command: 0.5}
