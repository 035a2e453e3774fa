# One corner of stage_lift: a cylinder under the deck, its stroke sensor, and a loop that is geared to another's.

parameters:
  deck:                           # the body that it carries
  leader:                         # the sensor that it follows
  group:                          # of the loops that halt together
  x: 0
  y: 0
  channel: 0

joints:
  foot: {pos: [${x}, ${y}, 0], fixed: true}
  head: {pos: [${x}, ${y}, 2.8], body: ${deck}}

cylinders:
  ${part}:
    between: [foot, head]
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
    drive: {analog_input_channel: ${channel}, digital_input_channel: ${channel}, units_per_volt: 0.1}

sensors:
  stroke: {type: signal, signal: ${part}.position, volts_per_unit: 5 V/m, output_channel: ${channel}}

controllers:
  loop:                           # no integral: four of them on one stiff deck would fight
    axis: ${part}
    feedback: stroke
    follow: {sensor: ${leader}}
    kp: 1.8 %/mm
    velocity_feedforward: 0.197 %/(mm/s)
    velocity_feedforward_reverse: 0.18 %/(mm/s)
    following_error: 3 mm
    group: ${group}
