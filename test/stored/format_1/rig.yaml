format: 1
simulation: {duration: 0.6, start: settled}
joints:
  mount:
    pos: [0.0, 0.0, 0.3]
    fixed: true
  carriage:
    pos: [0.85, 0.0, 0.3]
    mass: 500.0
cylinders:
  ram:
    between: [mount, carriage]
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 0.1}
    guided: true
    bore: 0.063
    rod: 0.036
    stroke: 0.5
    retracted_length: 0.7
    dead_volume: 0.0001
    bulk_modulus: 1400000000.0
    leakage: 3.3333333333334e-13
    supply_pressure: 21000000.0
    friction: {coulomb: 600.0, static: 900.0, stribeck_speed: 0.02, viscous: 15000.0}
    valve: {rated_flow: 0.000633333333333346, rated_pressure_drop: 7000000.0, natural_frequency: 100.0}
sensors:
  stroke:
    type: displacement
    output_channel: 0
    between: [mount, carriage]
    neutral_length: 0.7
    volts_per_meter: 20.0
  cap_pressure: {type: pressure, output_channel: 1, element: ram, port: a, full_scale_pressure: 35000000.0}
  rod_pressure: {type: pressure, output_channel: 2, element: ram, port: b, full_scale_pressure: 35000000.0}
controllers:
  loop: {axis: ram, feedback: stroke, target: '0.85 + 0.1*(cos(pi*clip((t % 10 - 6)/2, 0, 1)) - cos(pi*clip((t % 10 - 1)/2,
      0, 1)))', kp: 400.0, velocity_feedforward: 26.0}
sliders:
  loop.kp: ['0', '3000']
  loop.velocity_feedforward: ['0', '50']
  carriage.force.x: [-30 kN, 30 kN]
