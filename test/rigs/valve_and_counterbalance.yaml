# A valve on its own lifts and lowers 4 t through a counterbalance valve. With a high pilot ratio it hunts.
simulation: {duration: 3, start: settled, io_rate: 1000}
joints:
  foot: {pos: [0, 0, 0], fixed: true}
  load: {pos: [0, 0, 1.7], mass: 4000}
cylinders:
  ram:
    between: [foot, load]
    guided: true
    bore: 0.08
    rod: 0.045
    stroke: 1
    retracted_length: 1.2
    dead_volume: 0.5 L
    friction: {viscous: 8e4}
volumes:
  tank: {pressure: 0}
  line: {pressure: 210 bar}
  work: {volume: 0.5 L}
valves:
  spool:
    supply: line
    tank: tank
    a: work
    b: ram.b
    rated_flow: 40 L/min
    natural_frequency: 60 Hz
    drive: {analog_input_channel: 0, units_per_volt: 0.1}
counterbalance_valves:
  holding:
    between: [ram.a, work]
    cracking_pressure: 130 bar
    range: 100 bar
    rated_flow: 60 L/min
    rated_pressure_drop: 100 bar
    pilot: ram.b
    pilot_ratio: 1
sensors:
  stroke: {type: signal, signal: ram.length, volts_per_unit: 4 V/m, output_channel: 0}
controllers:
  loop: {axis: spool, feedback: stroke, target: 1.7, kp: 100}
