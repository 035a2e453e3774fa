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
    view: {visible: false}

# Part 1 brings base1, top1, aim1, leg1, stroke1, wanted1 and loop1. The ends are on circles of 2 m and 1.5 m radius.
parts:
  1:
    use: parts/platform_leg.yaml
    with: &leg {platform: platform, demand: demand, group: legs, base: [1.981, -0.278, 0.2], top: [0.903, -1.198, 2.1]}
  2: {use: parts/platform_leg.yaml, with: {<<: *leg, base: [1.981, 0.278, 0.2], top: [0.903, 1.198, 2.1]}}
  3: {use: parts/platform_leg.yaml, with: {<<: *leg, base: [-0.749, 1.854, 0.2], top: [0.586, 1.381, 2.1]}}
  4: {use: parts/platform_leg.yaml, with: {<<: *leg, base: [-1.231, 1.576, 0.2], top: [-1.489, 0.183, 2.1]}}
  5: {use: parts/platform_leg.yaml, with: {<<: *leg, base: [-1.231, -1.576, 0.2], top: [-1.489, -0.183, 2.1]}}
  6: {use: parts/platform_leg.yaml, with: {<<: *leg, base: [-0.749, -1.854, 0.2], top: [0.586, -1.381, 2.1]}}

signals:
  heave_error: platform.z - demand.z
  roll_error: platform.roll - demand.roll
  pitch_error: platform.pitch - demand.pitch
  drift: sqrt((platform.x - demand.x)**2 + (platform.y - demand.y)**2)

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
