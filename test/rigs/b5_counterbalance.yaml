# A fixed flow lowers 4 t through a counterbalance valve. It is steady from 0.3 m out, and hunts from 0.9 m.
simulation: {duration: 3}
joints:
  foot: {pos: [0, 0, 0], fixed: true}
  load: {pos: [0, 0, 1.5], mass: 4000}
cylinders:
  ram:
    between: [foot, load]
    guided: true
    bore: 0.08
    rod: 0.045
    stroke: 1
    retracted_length: 1.2
    dead_volume: 0.5 L
    friction: {viscous: 4e4}
    pressure_a: 78.065 bar
    pressure_b: 0
volumes:
  tank: {pressure: 0}
pumps:
  feed: {between: [tank, ram.b], flow: 10 L/min}
counterbalance_valves:
  holding:
    between: [ram.a, tank]
    cracking_pressure: 130 bar
    range: 100 bar
    rated_flow: 60 L/min
    rated_pressure_drop: 100 bar
    pilot: ram.b
    pilot_ratio: 3
