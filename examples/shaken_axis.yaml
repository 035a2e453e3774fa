# servo_axis in open loop, shaken through its resonance, with noisy sensors. It stands for a test on a real machine.

extends: servo_axis
simulation: {duration: 2 s, io_rate: 1 kHz}
controllers:
  loop: {feedback: null, target: null, output: 3*sin(2*pi*t) + 1.5*sin(2*pi*15*t**2)}
sensors:
  cap_pressure: {noise: {static_error_band: 0.1 %}}
  rod_pressure: {noise: {static_error_band: 0.1 %}}
