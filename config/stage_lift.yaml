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

# Each part brings a cylinder (back_left), and back_left_foot, back_left_head, back_left_stroke and back_left_loop.
parts:
  front_left:
    use: parts/lift_corner.yaml
    with: &corner {deck: deck, leader: front_left_stroke, group: lift, x: -2.5, y: -1.2, channel: 0}
  front_right: {use: parts/lift_corner.yaml, with: {<<: *corner, x: 2.5, y: -1.2, channel: 1}}
  back_left: {use: parts/lift_corner.yaml, with: {<<: *corner, x: -2.5, y: 1.2, channel: 2}}
  back_right: {use: parts/lift_corner.yaml, with: {<<: *corner, x: 2.5, y: 1.2, channel: 3}}

signals:
  tilt: {expression: sqrt(deck.roll**2 + deck.pitch**2), unit: rad}
  racking: (front_left.force + back_right.force - front_right.force - back_left.force)/4      # twists the deck

controllers:
  front_left_loop:                # it leads
    follow: null
    target:
      from: 0.5 m
      moves:
        - {at: 0.5 s, to: 1.3 m, speed: 150 mm/s, acceleration: 200 mm/s^2}
        - {at: 8.5 s, to: 0.5 m, speed: 150 mm/s, acceleration: 200 mm/s^2}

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
