# The arm of a 12 t excavator: boom, stick, and a bucket on its four-bar linkage. Each pin has an angle sensor, and each
# cylinder closes its loop on the angle that it moves. It digs, lifts 400 kg of soil, dumps it and returns, in 20 s.
#
#   hitl-sim run excavator
#   hitl-sim tune excavator --loop boom_loop      # the margins across the workspace
#
# Each axis is chosen so that its angle grows as its cylinder extends: the boom rises, the stick and the bucket curl in.

simulation: {start: settled, duration: 20 s}

bodies:
  boom: {pos: [2, 0, 2.3], mass: 900 kg, inertia: [320, 1500, 1250], view: {color: gold}}
  stick: {pos: [4.6, 0, 2.3], mass: 450 kg, inertia: [220, 330, 130], view: {color: gold}}
  bucket: {pos: [5.4, 0, 0.5], mass: 400 kg, inertia: [70, 60, 60]}
  rocker: {pos: [5.45, 0, 1.5], mass: 25 kg, inertia: [0.4, 0.6, 0.5]}
  link: {pos: [5.75, 0, 1.4], mass: 25 kg, inertia: [0.7, 0.7, 0.2]}

hinges:
  boom_pin: {between: [ground, boom], pos: [0, 0, 1], axis: [0, -1, 0]}
  stick_pin: {between: [boom, stick], pos: [4, 0, 3], axis: [0, 1, 0]}
  bucket_pin: {between: [stick, bucket], pos: [5.5, 0, 1], axis: [0, 1, 0]}
  rocker_pin: {between: [stick, rocker], pos: [5.25, 0, 1.35], axis: [0, 1, 0]}
  link_pin: {between: [rocker, link], pos: [5.65, 0, 1.65], axis: [0, 1, 0]}
  ear_pin: {between: [link, bucket], pos: [5.85, 0, 1.15], axis: [0, 1, 0]}

joints:
  boom_foot: {pos: [0.5, 0, 0.5], fixed: true}
  boom_eye: {pos: [1.8, 0, 2.4], body: boom}
  stick_foot: {pos: [2, 0, 3], body: boom}
  stick_eye: {pos: [3.8, 0, 3.6], body: stick}
  bucket_foot: {pos: [4.5, 0, 3], body: stick}
  bucket_eye: {pos: [5.65, 0, 1.65], body: rocker}
  heel: {pos: [5.85, 0, 0.3], body: bucket}
  teeth:
    pos: [5, 0, 0]
    body: bucket
    force: [{table: [[3.5, 0], [4.5, 12 kN], [7, 12 kN], [8, 0]]}, 0, 0]     # the soil resists the cut
  soil:
    pos: [5.3, 0, 0.45]
    body: bucket
    mass: {table: [[4, 1 kg], [8, 400 kg], [13, 400 kg], [15, 1 kg]]}

cylinders:
  boom_ram: &ram
    between: [boom_foot, boom_eye]
    bore: 140 mm
    rod: 80 mm
    stroke: 700 mm
    retracted_length: 1.95 m
    dead_volume: 1 L
    bulk_modulus: 1.2 GPa
    leakage: 0.01 L/min/bar
    supply_pressure: 280 bar
    friction: {coulomb: 1000 N, viscous: 1e5}
    valve: {rated_flow: 100 L/min, rated_pressure_drop: 70 bar, natural_frequency: 30 Hz}
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 0.1}
  stick_ram:
    <<: *ram
    between: [stick_foot, stick_eye]
    bore: 120 mm
    rod: 70 mm
    stroke: 900 mm
    retracted_length: 1.5 m
    drive: {analog_input_channel: 1, digital_input_channel: 1, units_per_volt: 0.1}
  bucket_ram:
    <<: *ram
    between: [bucket_foot, bucket_eye]
    bore: 100 mm
    rod: 60 mm
    stroke: 600 mm
    retracted_length: 1.5 m
    friction: {coulomb: 600 N, viscous: 5e4}
    valve: {rated_flow: 60 L/min, rated_pressure_drop: 70 bar, natural_frequency: 30 Hz}
    drive: {analog_input_channel: 2, digital_input_channel: 2, units_per_volt: 0.1}

sensors:
  boom_angle: {type: signal, signal: boom_pin.angle, volts_per_unit: 0.2 V/deg, output_channel: 0}
  stick_angle: {type: signal, signal: stick_pin.angle, volts_per_unit: 0.15 V/deg, output_channel: 1}
  bucket_angle: {type: signal, signal: bucket_pin.angle, volts_per_unit: 0.1 V/deg, output_channel: 2}

controllers:
  boom_loop:
    axis: boom_ram
    feedback: boom_angle
    target:
      from: 0
      moves:
        - {at: 0.5 s, to: -14 deg, speed: 8 deg/s, acceleration: 10 deg/s^2}      # down to the cut
        - {at: 4 s, to: -4 deg, speed: 3 deg/s, acceleration: 10 deg/s^2}
        - {at: 8.5 s, to: 20 deg, speed: 8 deg/s, acceleration: 10 deg/s^2}       # lift
        - {at: 15.5 s, to: 0, speed: 8 deg/s, acceleration: 10 deg/s^2}
    kp: 30
    velocity_feedforward: 30
  stick_loop:
    axis: stick_ram
    feedback: stick_angle
    target:
      from: 0
      moves:
        - {at: 0.5 s, to: -24 deg, speed: 12 deg/s, acceleration: 15 deg/s^2}     # reach out
        - {at: 4 s, to: 12 deg, speed: 12 deg/s, acceleration: 15 deg/s^2}        # draw in
        - {at: 10.5 s, to: -15 deg, speed: 12 deg/s, acceleration: 15 deg/s^2}
        - {at: 16 s, to: 0, speed: 12 deg/s, acceleration: 15 deg/s^2}
    kp: 50
    velocity_feedforward: 16
    velocity_feedforward_reverse: 21
  bucket_loop:
    axis: bucket_ram
    feedback: bucket_angle
    target:
      from: 0
      moves:
        - {at: 0.5 s, to: -20 deg, speed: 20 deg/s, acceleration: 40 deg/s^2}
        - {at: 6 s, to: 35 deg, speed: 20 deg/s, acceleration: 40 deg/s^2}        # curl
        - {at: 12.5 s, to: -22 deg, speed: 20 deg/s, acceleration: 40 deg/s^2}    # dump
        - {at: 16.5 s, to: 0, speed: 20 deg/s, acceleration: 40 deg/s^2}
    kp: 100
    velocity_feedforward: 14

checks:
  - {name: The boom follows, signal: boom_loop.error, min: -1.2 deg, max: 1.2 deg}
  - {name: The stick follows, signal: stick_loop.error, min: -1.2 deg, max: 1.2 deg}
  - {name: The bucket follows, signal: bucket_loop.error, min: -1.2 deg, max: 1.2 deg}
  - {name: The teeth stay at depth, signal: teeth.z, min: -1.1 m, max: -0.6 m, from: 4 s, to: 6.5 s}
  - {name: The load clears a lorry's side, signal: heel.z, min: 2 m, from: 12.5 s, to: 15 s}
  - {name: It returns, signal: teeth.x, min: 4.97 m, max: 5.03 m, from: 19.5 s}

sliders:
  boom_loop.kp: [0, 200]
  stick_loop.kp: [0, 400]
  bucket_loop.kp: [0, 800]
  teeth.force.z: [-10 kN, 10 kN]

plots:
  - {title: Angles, signals: [boom_pin.angle, stick_pin.angle, bucket_pin.angle]}
  - {title: Following errors, signals: [boom_loop.error, stick_loop.error, bucket_loop.error]}
  - {title: Cap pressures, signals: [boom_ram.pressure_a, stick_ram.pressure_a, bucket_ram.pressure_a]}
  - {title: The teeth, signals: [teeth.x, teeth.z]}
