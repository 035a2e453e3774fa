# The hanging stage with real hydraulics. From 2 s to 7 s its engines come up to 15 MN, and then it burns 200 t.
# Four cylinders in force control answer the thrust: each takes its rope from 400 kN to 3 MN, in the wind.
#
#   hitl-sim run stage_hold_down

simulation: {start: settled}

joints:
  top: {pos: [0, 0, 120], fixed: true}
  stage:
    pos: [0, 0, 60]
    mass: {table: [[7 s, 500 t], [127 s, 300 t]]}
    momentum_damping: 1.5 /s
    force:
      - 1e5*sin(0.1*t)                            # the wind
      - -1.25e5*sin(0.2*t + 0.3)
      - {table: [[2 s, 0], [7 s, 15 MN]]}         # the thrust
  # Each cylinder stands 4.75 m from the centre, points at the stage, and starts 2 m long.
  east_base: {pos: [4.75, 0, 0], fixed: true}
  east_tip: {pos: [4.592161, 0, 1.993762], mass: 1.5 t}
  south_base: {pos: [0, -4.75, 0], fixed: true}
  south_tip: {pos: [0, -4.592161, 1.993762], mass: 1.5 t}
  west_base: {pos: [-4.75, 0, 0], fixed: true}
  west_tip: {pos: [-4.592161, 0, 1.993762], mass: 1.5 t}
  north_base: {pos: [0, 4.75, 0], fixed: true}
  north_tip: {pos: [0, 4.592161, 1.993762], mass: 1.5 t}

springs:
  structure: {between: [stage, top], unstretched_length: 59.997146, stiffness: 1.718451e9}

ropes:
  east_rope: &rope                # 120 mm steel-core wire rope
    between: [east_tip, stage]
    unstretched_length: 58.15
    axial_stiffness: 662 MN
    mass_per_length: 58.9 kg/m
    segments: 20
    damping_ratio: 0.25           # of the top mode, which makes 2 % on the lowest
    breaking_force: 10 MN
  south_rope: {<<: *rope, between: [south_tip, stage]}
  west_rope: {<<: *rope, between: [west_tip, stage]}
  north_rope: {<<: *rope, between: [north_tip, stage]}

cylinders:
  east: &cylinder
    between: [east_base, east_tip]
    guided: true
    bore: 500 mm
    rod: 200 mm
    stroke: 1 m
    retracted_length: 1.3 m
    dead_volume: 10 L
    leakage: 0.05 L/min/bar
    supply_pressure: 280 bar
    relief_pressure: 350 bar
    friction: {coulomb: 20 kN, static: 25 kN, viscous: 2e5}
    valve: {rated_flow: 1000 L/min, natural_frequency: 40 Hz}
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 0.1}
  south:
    <<: *cylinder
    between: [south_base, south_tip]
    drive: {analog_input_channel: 1, digital_input_channel: 1, units_per_volt: 0.1}
  west:
    <<: *cylinder
    between: [west_base, west_tip]
    drive: {analog_input_channel: 2, digital_input_channel: 2, units_per_volt: 0.1}
  north:
    <<: *cylinder
    between: [north_base, north_tip]
    drive: {analog_input_channel: 3, digital_input_channel: 3, units_per_volt: 0.1}

sensors:
  east_load: &load_cell
    type: load_cell
    element: east_rope
    end: a
    bandwidth: 10 Hz              # keeps the rope's own ringing out of the loop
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

# The gains are negative, because a cylinder raises the tension by retracting.
controllers:
  east_loop: &loop
    axis: east
    feedback: east_load
    target: {table: [[2 s, 400 kN], [7 s, 3 MN]]}
    kp: -20 V/MN
    velocity_feedforward: -6.5 V*s/MN
  south_loop: {<<: *loop, axis: south, feedback: south_load}
  west_loop: {<<: *loop, axis: west, feedback: west_load}
  north_loop: {<<: *loop, axis: north, feedback: north_load}

sliders:
  stage.force.x: [-500 kN, 500 kN]
  east_loop.kp: [-100 V/MN, 0]
