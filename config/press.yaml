# A 100 kN press. It approaches the work in position control, takes over in force control once it feels 10 kN,
# holds the force, and returns. The gains are written as an RMC has them, in % of 10 V.
# Its pump is too small for the approach, so an accumulator helps, and the supply sags until the pump has refilled it.
#
#   hitl-sim test press
#   hitl-sim simulate press --plot press.png
#   hitl-sim test press --set bottle.precharge=0      # with its gas lost, it falls behind
#   hitl-sim export press --schematic press.svg

simulation: {duration: 7 s, start: settled}

joints:
  crown: {pos: [0, 0, 1.2], fixed: true}
  platen: {pos: [0, 0, 0.6], mass: 400 kg, radius: 100 mm}
  work: {pos: [0, 0, 0.3], fixed: true, radius: 100 mm}       # they touch when the ram is 700 mm long

contacts:
  pressing: {between: [platen, work], stiffness: 20 MN/m, damping_ratio: 0.1}

cylinders:
  ram:
    between: [crown, platen]
    guided: true
    bore: 100 mm
    rod: 70 mm
    stroke: 300 mm
    retracted_length: 550 mm
    dead_volume: 0.2 L
    leakage: 0.002 L/min/bar
    supply: line
    tank: tank
    friction: {coulomb: 800 N, viscous: 30000}
    valve: {rated_flow: 38 L/min, rated_pressure_drop: 70 bar, natural_frequency: 100 Hz}
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 0.1}

volumes:
  tank: {pressure: 0}
  line: {volume: 1.5 L, pressure: 210 bar}

pumps:
  pump:
    between: [tank, line]
    flow: 25 L/min
    leakage: 0.002 L/min/bar
    compensator: {pressure: 210 bar, range: 10 bar, time_constant: 60 ms}

accumulators:
  bottle: {port: line, volume: 6 L, precharge: 130 bar}

relief_valves:
  relief: {between: [line, tank], cracking_pressure: 235 bar, rated_flow: 60 L/min, rated_pressure_drop: 250 bar}

sensors:
  stroke: {type: displacement, between: [crown, platen], neutral_length: 550 mm, volts_per_meter: 30, output_channel: 0}
  cap_pressure: {type: pressure, element: ram, port: a, full_scale_pressure: 350 bar, output_channel: 1}
  rod_pressure: {type: pressure, element: ram, port: b, full_scale_pressure: 350 bar, output_channel: 2}
  supply_pressure: {type: pressure, port: line, full_scale_pressure: 350 bar, output_channel: 3}

signals:
  ram_push: -ram.force

controllers:
  loop:
    axis: ram
    feedback: stroke
    target:
      from: 600 mm
      moves:
        - {at: 0.2 s, to: 696 mm, speed: 100 mm/s, acceleration: 500 mm/s^2}      # close in
        - {at: 1.4 s, to: 705 mm, speed: 10 mm/s, acceleration: 200 mm/s^2}       # creep into the work
        - {at: 4.5 s, to: 600 mm, speed: 80 mm/s, acceleration: 300 mm/s^2}       # return
    kp: 10 %/mm
    velocity_feedforward: 0.52 %/(mm/s)
    velocity_feedforward_reverse: 0.78 %/(mm/s)
    ratioed: true
    force:
      feedback: [cap_pressure, rod_pressure]
      target: 100 kN
      kp: 0.4 %/kN
      feedforward: 0.003 %/kN       # makes up for the leakage

events:
  - {when: loop.force > 10 kN, set: {loop.mode: force}}
  - {at: 4.5 s, set: {loop.mode: position}}

checks:
  - {name: It follows the approach, signal: loop.error, min: -1 mm, max: 1 mm, to: 1.7 s}
  - {name: The force settles, signal: loop.force, target: 100 kN, from: 1.5 s, to: 4.4 s, overshoot: 2 %, settling_time: 1.5 s}
  - {name: The work is not overloaded, signal: pressing.force, max: 106 kN}       # the platen's weight adds 4 kN
  - {name: The supply holds up, signal: line.pressure, min: 170 bar}
  - {name: It returns, signal: ram.length, min: 599.5 mm, max: 600.5 mm, from: 6.5 s}

sliders:
  loop.force.target: [20 kN, 140 kN]
  loop.force.kp: [0.05 %/kN, 2 %/kN]

plots:
  - {title: Position, signals: [loop.target, ram.length]}
  - {title: Force, signals: [loop.force, ram_push.value, pressing.force]}
  - {title: Supply, signals: [line.pressure]}
  - {title: Output, signals: [loop.output]}
