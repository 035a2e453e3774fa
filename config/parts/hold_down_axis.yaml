# One of stage_hold_down's four axes: a cylinder that pulls on the load through a rope, its sensors and its force loop.

parameters:
  load:                           # the joint that it pulls on
  x: 0                            # the side that it stands on
  y: 0
  channel: 0

joints:                           # it stands 4.75 m from the centre, points at the stage, and starts 2 m long
  base: {pos: [4.75*${x}, 4.75*${y}, 0], fixed: true}
  tip: {pos: [4.592161*${x}, 4.592161*${y}, 1.993762], mass: 1.5 t}

ropes:
  rope:                           # 120 mm steel-core wire rope
    between: [tip, ${load}]
    unstretched_length: 58.15
    axial_stiffness: 662 MN
    mass_per_length: 58.9 kg/m
    segments: 20
    damping_ratio: 0.25           # of the top mode, which makes 2 % on the lowest
    breaking_force: 10 MN

cylinders:
  ${part}:
    between: [base, tip]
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
    drive: {analog_input_channel: ${channel}, digital_input_channel: ${channel}, units_per_volt: 0.1}

sensors:
  load:
    type: load_cell
    element: rope
    end: a
    bandwidth: 10 Hz              # keeps the rope's own ringing out of the loop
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

# The gains are negative, because a cylinder raises the tension by retracting.
controllers:
  loop:
    axis: ${part}
    feedback: load
    target: {table: [[2 s, 400 kN], [7 s, 3 MN]]}
    kp: -20 V/MN
    velocity_feedforward: -6.5 V*s/MN
