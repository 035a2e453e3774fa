# One of hanging_stage's four axes: an actuator that pulls on the load through a rope, its sensors and its force loop.

parameters:
  load:                           # the joint that it pulls on
  x: 0                            # the side that it stands on
  y: 0
  channel: 0

joints:                           # it stands 4.75 m from the centre, points at the stage, and starts 2 m long
  base: {pos: [4.75*${x}, 4.75*${y}, 0], fixed: true}
  tip: {pos: [4.592161*${x}, 4.592161*${y}, 1.993762]}

ropes:
  rope: {between: [tip, ${load}], unstretched_length: 57.96425, axial_stiffness: 96.6071 MN}   # 1.666667 MN/m

actuators:
  ${part}:
    between: [base, tip]
    control: velocity
    min_length: 0.5
    max_length: 2.5
    drive: {analog_input_channel: ${channel}, digital_input_channel: ${channel}, units_per_volt: 1}

sensors:
  load:
    type: load_cell
    element: rope
    mv_per_v: 1000
    excitation: 10 V
    full_scale_force: 10 MN
    output_channel: 4*${channel} + 3
    noise: &noise                 # as on the data sheet: shares of full scale
      static_error_band: 0.15 %
      nonlinearity: 0.15 %
      hysteresis: 0.07 %
      repeatability: 0.02 %
      thermal_error: 0.009 %      # of the reading, for each kelvin
      temperature_offset: 5.6 K
  length: {type: displacement, between: [base, tip], volts_per_meter: 3, output_channel: 4*${channel} + 2, noise: *noise}

# The gains are negative, because an actuator raises the tension by retracting.
controllers:
  loop:
    axis: ${part}
    feedback: load
    target: {table: [[1 s, 371 kN], [5 s, 2 MN]]}
    kp: -2 V/MN
    velocity_feedforward: -0.6 V*s/MN     # 1 / (1.667 MN/m x 1 m/s a volt)
