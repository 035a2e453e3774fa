# A theatre's stage lift: four cylinders raise a 6 m by 3 m deck by 0.8 m, with 2 t of scenery near one corner, and
# lower it again. Three are geared to the first, and all four halt if one falls behind.
#
#   hitl-sim run stage_lift --view
#   hitl-sim test stage_lift

simulation: {duration: 16 s, start: settled, io_rate: 200 Hz}

bodies:
  deck: {pos: [0, 0, 2.95], mass: 8 t, shape: {box: [6, 3, 0.3]}, view: {color: peru}}
  shoe: {pos: [0, 1.7, 2.95], mass: 60 kg, shape: {box: [0.3, 0.2, 0.4]}}
  gimbal: {pos: [0, 1.55, 2.95], mass: 20 kg, shape: {sphere: 0.1}}

# The guide keeps the deck from swaying and turning. Only the cylinders keep it level.
slides:
  guide: {between: [ground, shoe], axis: [0, 0, 1], min_travel: -0.6 m, max_travel: 1.6 m, view: {thickness: 0.1 m}}
hinges:
  roll_pin: {between: [shoe, gimbal], pos: [0, 1.55, 2.95], axis: [1, 0, 0]}
  pitch_pin: {between: [gimbal, deck], pos: [0, 1.55, 2.95], axis: [0, 1, 0]}

joints:
  scenery: {pos: [1.8, -0.8, 3.4], body: deck, mass: 2 t, view: {radius: 0.3 m}}
  front_left_foot: {pos: [-2.5, -1.2, 0], fixed: true}
  front_left_head: {pos: [-2.5, -1.2, 2.8], body: deck}
  front_right_foot: {pos: [2.5, -1.2, 0], fixed: true}
  front_right_head: {pos: [2.5, -1.2, 2.8], body: deck}
  back_left_foot: {pos: [-2.5, 1.2, 0], fixed: true}
  back_left_head: {pos: [-2.5, 1.2, 2.8], body: deck}
  back_right_foot: {pos: [2.5, 1.2, 0], fixed: true}
  back_right_head: {pos: [2.5, 1.2, 2.8], body: deck}

cylinders:
  front_left: &cylinder
    between: [front_left_foot, front_left_head]
    bore: 80 mm
    rod: 56 mm
    stroke: 2 m
    retracted_length: 2.3 m
    dead_volume: 5 L              # with the pipes from the valve stand
    bulk_modulus: 1.2 GPa
    leakage: 0.005 L/min/bar
    supply_pressure: 160 bar
    friction: {coulomb: 500 N, viscous: 60000}
    valve: {rated_flow: 100 L/min, rated_pressure_drop: 70 bar, natural_frequency: 40 Hz}
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 0.1}
  front_right:
    <<: *cylinder
    between: [front_right_foot, front_right_head]
    drive: {analog_input_channel: 1, digital_input_channel: 1, units_per_volt: 0.1}
  back_left:
    <<: *cylinder
    between: [back_left_foot, back_left_head]
    drive: {analog_input_channel: 2, digital_input_channel: 2, units_per_volt: 0.1}
  back_right:
    <<: *cylinder
    between: [back_right_foot, back_right_head]
    drive: {analog_input_channel: 3, digital_input_channel: 3, units_per_volt: 0.1}

signals:
  tilt: {expression: sqrt(deck.roll**2 + deck.pitch**2), unit: rad}
  racking: (front_left.force + back_right.force - front_right.force - back_left.force)/4      # twists the deck

sensors:
  front_left_stroke: &stroke {type: signal, signal: front_left.position, volts_per_unit: 5 V/m, output_channel: 0}
  front_right_stroke: {<<: *stroke, signal: front_right.position, output_channel: 1}
  back_left_stroke: {<<: *stroke, signal: back_left.position, output_channel: 2}
  back_right_stroke: {<<: *stroke, signal: back_right.position, output_channel: 3}

controllers:
  front_left_loop:
    axis: front_left
    feedback: front_left_stroke
    target:
      from: 0.5 m
      moves:
        - {at: 0.5 s, to: 1.3 m, speed: 150 mm/s, acceleration: 200 mm/s^2}
        - {at: 8.5 s, to: 0.5 m, speed: 150 mm/s, acceleration: 200 mm/s^2}
    <<: &tuning                   # no integral: four of them on one stiff deck would fight
      kp: 1.8 %/mm
      velocity_feedforward: 0.197 %/(mm/s)
      velocity_feedforward_reverse: 0.18 %/(mm/s)
      following_error: 3 mm
      group: lift
  front_right_loop: &geared
    <<: *tuning
    axis: front_right
    feedback: front_right_stroke
    follow: {sensor: front_left_stroke}
  back_left_loop: {<<: *geared, axis: back_left, feedback: back_left_stroke}
  back_right_loop: {<<: *geared, axis: back_right, feedback: back_right_stroke}

checks:
  - {name: The deck stays level, signal: tilt.value, max: 0.1 deg}
  - {name: The deck is not racked, signal: racking.value, min: -20 kN, max: 20 kN}
  - {name: It stops at the stage, signal: deck.z, min: 3.749 m, max: 3.751 m, from: 7.5 s, to: 8.5 s}
  - {name: It returns, signal: deck.z, min: 2.949 m, max: 2.951 m, from: 15.5 s, to: 16 s}

sliders:
  scenery.mass: [100 kg, 4 t]   # near 4 t its corner lags too far, and the lift halts
  front_right_loop.kp: [0, 10 %/mm]

plots:
  - {title: Height, signals: [deck.z]}
  - {title: Level, signals: [deck.roll, deck.pitch]}
  - title: Following error
    signals: [front_left_loop.error, front_right_loop.error, back_left_loop.error, back_right_loop.error]
  - {title: Force, signals: [front_left.force, front_right.force, back_left.force, back_right.force]}
