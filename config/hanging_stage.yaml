# A 500 t rocket stage hangs in a test stand, in the wind. Four actuators pull it down through ropes.
# Each has a force loop, which takes its rope from 371 kN to 2 MN between 1 s and 5 s, and holds it there.
#
#   hitl-sim run hanging_stage

joints:
  top: {pos: [0, 0, 120], fixed: true}
  stage:
    pos: [0, 0, 60]
    mass: 500 t
    momentum_damping: 1.5 /s
    force: [1e5*sin(0.1*t), -1.25e5*sin(0.2*t + 0.3), 0]      # the wind
  # Each actuator stands 4.75 m from the centre, points at the stage, and starts 2 m long.
  east_base: {pos: [4.75, 0, 0], fixed: true}
  east_tip: {pos: [4.592161, 0, 1.993762]}
  south_base: {pos: [0, -4.75, 0], fixed: true}
  south_tip: {pos: [0, -4.592161, 1.993762]}
  west_base: {pos: [-4.75, 0, 0], fixed: true}
  west_tip: {pos: [-4.592161, 0, 1.993762]}
  north_base: {pos: [0, 4.75, 0], fixed: true}
  north_tip: {pos: [0, 4.592161, 1.993762]}

springs:
  # Stretched just enough to carry the stage's weight.
  structure: {between: [stage, top], unstretched_length: 59.997146, stiffness: 1.718451e9}

# `&rope` names a set of keys, and `<<: *rope` uses them again.
ropes:
  east_rope: &rope {between: [east_tip, stage], unstretched_length: 57.96425, axial_stiffness: 96.6071 MN}   # 1.666667 MN/m
  south_rope: {<<: *rope, between: [south_tip, stage]}
  west_rope: {<<: *rope, between: [west_tip, stage]}
  north_rope: {<<: *rope, between: [north_tip, stage]}

actuators:
  east: &actuator
    between: [east_base, east_tip]
    control: velocity
    min_length: 0.5
    max_length: 2.5
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 1}
  south:
    <<: *actuator
    between: [south_base, south_tip]
    drive: {analog_input_channel: 1, digital_input_channel: 1, units_per_volt: 1}
  west:
    <<: *actuator
    between: [west_base, west_tip]
    drive: {analog_input_channel: 2, digital_input_channel: 2, units_per_volt: 1}
  north:
    <<: *actuator
    between: [north_base, north_tip]
    drive: {analog_input_channel: 3, digital_input_channel: 3, units_per_volt: 1}

sensors:
  east_load: &load_cell
    type: load_cell
    element: east_rope
    mv_per_v: 1000
    excitation: 10 V
    full_scale_force: 10 MN
    output_channel: 3
    noise: &noise                 # as on the data sheet: shares of full scale
      static_error_band: 0.15 %
      nonlinearity: 0.15 %
      hysteresis: 0.07 %
      repeatability: 0.02 %
      thermal_error: 0.009 %      # of the reading, for each kelvin
      temperature_offset: 5.6 K
  south_load: {<<: *load_cell, element: south_rope, output_channel: 7}
  west_load: {<<: *load_cell, element: west_rope, output_channel: 11}
  north_load: {<<: *load_cell, element: north_rope, output_channel: 15}
  east_length: &length {type: displacement, between: [east_base, east_tip], volts_per_meter: 3, output_channel: 2, noise: *noise}
  south_length: {<<: *length, between: [south_base, south_tip], output_channel: 6}
  west_length: {<<: *length, between: [west_base, west_tip], output_channel: 10}
  north_length: {<<: *length, between: [north_base, north_tip], output_channel: 14}

# The gains are negative, because an actuator raises the tension by retracting.
controllers:
  east_loop: &loop
    axis: east
    feedback: east_load
    target: {table: [[1 s, 371 kN], [5 s, 2 MN]]}
    kp: -2 V/MN
    velocity_feedforward: -0.6 V*s/MN     # 1 / (1.667 MN/m x 1 m/s a volt)
  south_loop: {<<: *loop, axis: south, feedback: south_load}
  west_loop: {<<: *loop, axis: west, feedback: west_load}
  north_loop: {<<: *loop, axis: north, feedback: north_load}

sliders:
  stage.force.x: [-500 kN, 500 kN]
  east_loop.target: [0, 2.8 MN]

plots:
  - {title: Rope tension, tab: Physics, signals: [east_rope.force, south_rope.force, west_rope.force, north_rope.force]}
  - {title: Sway, tab: Physics, window: 60 s, signals: [stage.x, stage.y]}
  - {title: Actuator length, tab: Physics, signals: [east.length, south.length, west.length, north.length]}
  - {title: East load cell, tab: Sensors, style: steps, signals: [east_load.noisy_voltage, east_load.true_voltage]}
  - title: East loop
    tab: Controller
    signals: [{signal: east_load.reading, label: Measured}, {signal: east_loop.target, label: Target, color: red}]
  - {title: Command, tab: Controller, style: steps, signals: [east.input_voltage, west.input_voltage]}
