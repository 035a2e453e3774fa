# A valve on its own turns a motor, whose drum hoists 300 kg.
simulation: {duration: 3, start: settled, io_rate: 1000}
joints:
  head: {pos: [0, 0, 0], fixed: true}
  load: {pos: [0.15, 0, -20], mass: 300, damping: 300}
winches:
  drum: {joint: head, axis: [0, -1, 0], radius: 0.15, inertia: 2, damping: 10}
ropes:
  rope: {between: [drum, load], axial_stiffness: 2e6}
volumes:
  tank: {pressure: 0}
  line: {pressure: 210 bar}
  up: {volume: 1 L}
  down: {volume: 1 L}
motors:
  motor: {between: [up, down], shaft: drum, displacement: 0.25 L}
valves:
  spool:
    supply: line
    tank: tank
    a: up
    b: down
    rated_flow: 20 L/min
    natural_frequency: 60 Hz
    drive: {analog_input_channel: 0, units_per_volt: 0.1}
sensors:
  turn: {type: signal, signal: drum.angle, volts_per_unit: 0.2, output_channel: 0}
controllers:
  loop: {axis: spool, feedback: turn, target: 0, kp: 1}
