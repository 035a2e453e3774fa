# One of motion_platform's six legs. It is placed under its number, from 1, and names its elements leg1, loop1 and so on.

parameters:
  platform:                       # the body that it carries
  demand:                         # the body that makes the wanted motion
  group:                          # of the loops that halt together
  base:                           # where its ends are
  top:
  channel: ${part} - 1

joints:
  base${part}: {pos: ${base}, fixed: true}
  top${part}: {pos: ${top}, body: ${platform}}
  aim${part}: {pos: ${top}, body: ${demand}, view: {visible: false}}

cylinders:
  leg${part}:
    between: [base${part}, top${part}]
    bore: 80 mm
    rod: 56 mm
    stroke: 1 m
    retracted_length: 1.87 m      # so that it starts at mid-stroke
    dead_volume: 0.5 L
    bulk_modulus: 1.2 GPa
    leakage: 0.04 L/min/bar       # a bleed across the piston, for damping
    supply_pressure: 160 bar
    friction: {viscous: 40000}    # hydrostatic bearings, with no seal to stick
    valve: {rated_flow: 150 L/min, rated_pressure_drop: 70 bar, natural_frequency: 80 Hz}
    drive: {analog_input_channel: ${channel}, digital_input_channel: ${channel}, units_per_volt: 0.1}

sensors:
  stroke${part}: &stroke
    type: displacement
    between: [base${part}, top${part}]
    neutral_length: 2.37 m
    volts_per_meter: 20
    output_channel: ${channel}
  wanted${part}: {<<: *stroke, between: [base${part}, aim${part}], output_channel: ${channel} + 6}

controllers:
  loop${part}:
    axis: leg${part}
    feedback: stroke${part}
    follow: {sensor: wanted${part}}
    kp: 0.7 %/mm
    ki: 1.5 %/(mm*s)
    velocity_feedforward: 0.122 %/(mm/s)
    velocity_feedforward_reverse: 0.14 %/(mm/s)
    following_error: 25 mm
    group: ${group}
