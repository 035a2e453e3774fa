# A simulator's motion platform: six hydraulic legs carry 6 t through heave, roll and pitch.
# The unseen body `demand` stands for the motion computer. It makes the wanted motion, and each leg is geared to the
# length that it would have on that body.
#
#   hitl-sim run motion_platform --view
#   hitl-sim test motion_platform

simulation: {duration: 16 s, start: settled, io_rate: 200 Hz}

bodies:
  platform: {pos: [0.1, 0, 2.9], mass: 6 t, inertia: [7000, 9000, 10000]}       # with its cab
  demand:
    pos: [0.1, 0, 2.9]
    motion:                       # each swells and dies away over 16 s
      z: 0.2*sin(pi*t/16)**2*sin(2*pi*0.25*t)
      roll: 0.12*sin(pi*t/16)**2*sin(2*pi*0.2*t)
      pitch: 0.1*sin(pi*t/16)**2*sin(2*pi*0.15*t)
    view: &unseen {visible: false}

joints:                           # on circles of 2 m and 1.5 m radius
  base1: {pos: [1.981, -0.278, 0.2], fixed: true}
  base2: {pos: [1.981, 0.278, 0.2], fixed: true}
  base3: {pos: [-0.749, 1.854, 0.2], fixed: true}
  base4: {pos: [-1.231, 1.576, 0.2], fixed: true}
  base5: {pos: [-1.231, -1.576, 0.2], fixed: true}
  base6: {pos: [-0.749, -1.854, 0.2], fixed: true}
  top1: {pos: [0.903, -1.198, 2.1], body: platform}
  top2: {pos: [0.903, 1.198, 2.1], body: platform}
  top3: {pos: [0.586, 1.381, 2.1], body: platform}
  top4: {pos: [-1.489, 0.183, 2.1], body: platform}
  top5: {pos: [-1.489, -0.183, 2.1], body: platform}
  top6: {pos: [0.586, -1.381, 2.1], body: platform}
  aim1: {pos: [0.903, -1.198, 2.1], body: demand, view: *unseen}
  aim2: {pos: [0.903, 1.198, 2.1], body: demand, view: *unseen}
  aim3: {pos: [0.586, 1.381, 2.1], body: demand, view: *unseen}
  aim4: {pos: [-1.489, 0.183, 2.1], body: demand, view: *unseen}
  aim5: {pos: [-1.489, -0.183, 2.1], body: demand, view: *unseen}
  aim6: {pos: [0.586, -1.381, 2.1], body: demand, view: *unseen}

cylinders:
  leg1: &leg
    between: [base1, top1]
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
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 0.1}
  leg2:
    <<: *leg
    between: [base2, top2]
    drive: {analog_input_channel: 1, digital_input_channel: 1, units_per_volt: 0.1}
  leg3:
    <<: *leg
    between: [base3, top3]
    drive: {analog_input_channel: 2, digital_input_channel: 2, units_per_volt: 0.1}
  leg4:
    <<: *leg
    between: [base4, top4]
    drive: {analog_input_channel: 3, digital_input_channel: 3, units_per_volt: 0.1}
  leg5:
    <<: *leg
    between: [base5, top5]
    drive: {analog_input_channel: 4, digital_input_channel: 4, units_per_volt: 0.1}
  leg6:
    <<: *leg
    between: [base6, top6]
    drive: {analog_input_channel: 5, digital_input_channel: 5, units_per_volt: 0.1}

signals:
  heave_error: platform.z - demand.z
  roll_error: platform.roll - demand.roll
  pitch_error: platform.pitch - demand.pitch
  drift: sqrt((platform.x - demand.x)**2 + (platform.y - demand.y)**2)

sensors:
  stroke1: &stroke
    type: displacement
    between: [base1, top1]
    neutral_length: 2.37 m
    volts_per_meter: 20
    output_channel: 0
  stroke2: {<<: *stroke, between: [base2, top2], output_channel: 1}
  stroke3: {<<: *stroke, between: [base3, top3], output_channel: 2}
  stroke4: {<<: *stroke, between: [base4, top4], output_channel: 3}
  stroke5: {<<: *stroke, between: [base5, top5], output_channel: 4}
  stroke6: {<<: *stroke, between: [base6, top6], output_channel: 5}
  wanted1: {<<: *stroke, between: [base1, aim1], output_channel: 6}
  wanted2: {<<: *stroke, between: [base2, aim2], output_channel: 7}
  wanted3: {<<: *stroke, between: [base3, aim3], output_channel: 8}
  wanted4: {<<: *stroke, between: [base4, aim4], output_channel: 9}
  wanted5: {<<: *stroke, between: [base5, aim5], output_channel: 10}
  wanted6: {<<: *stroke, between: [base6, aim6], output_channel: 11}

controllers:
  loop1: &loop
    axis: leg1
    feedback: stroke1
    follow: {sensor: wanted1}
    kp: 0.7 %/mm
    ki: 1.5 %/(mm*s)
    velocity_feedforward: 0.122 %/(mm/s)
    velocity_feedforward_reverse: 0.14 %/(mm/s)
    following_error: 25 mm
    group: legs
  loop2: {<<: *loop, axis: leg2, feedback: stroke2, follow: {sensor: wanted2}}
  loop3: {<<: *loop, axis: leg3, feedback: stroke3, follow: {sensor: wanted3}}
  loop4: {<<: *loop, axis: leg4, feedback: stroke4, follow: {sensor: wanted4}}
  loop5: {<<: *loop, axis: leg5, feedback: stroke5, follow: {sensor: wanted5}}
  loop6: {<<: *loop, axis: leg6, feedback: stroke6, follow: {sensor: wanted6}}

checks:
  - {name: It heaves as asked, signal: heave_error.value, min: -3 mm, max: 3 mm}
  - {name: It rolls as asked, signal: roll_error.value, min: -0.1 deg, max: 0.1 deg}
  - {name: It pitches as asked, signal: pitch_error.value, min: -0.1 deg, max: 0.1 deg}
  - {name: It does not wander, signal: drift.value, max: 3 mm}
  - {name: The ride is smooth, signal: platform.acceleration, max: 0.8 m/s^2}
  - {name: No leg halts, signal: loop1.halted, max: 0}

sliders:
  platform.mass: [4 t, 9 t]
  platform.force.x: [-20 kN, 20 kN]
  loop1.kp: [0, 5 %/mm]

plots:
  - {title: Heave, signals: [demand.z, platform.z]}
  - {title: Roll and pitch, signals: [demand.roll, platform.roll, demand.pitch, platform.pitch]}
  - {title: Following error, tab: Legs, signals: [loop1.error, loop2.error, loop3.error, loop4.error, loop5.error, loop6.error]}
  - {title: Force, tab: Legs, signals: [leg1.force, leg2.force, leg3.force, leg4.force, leg5.force, leg6.force]}
