# A 5 mm step of servo_axis, with the limits that its tuning must keep.

extends: servo_axis
simulation: {duration: 1.5 s}
controllers:
  loop: {target: 0.855, kp: 100, velocity_feedforward: 0}
checks:
  - {name: step, signal: ram.length, target: 0.855, overshoot: 2 %, settling_time: 0.5 s}
