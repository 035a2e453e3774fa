# The hanging stage with real hydraulics. From 2 s to 7 s its engines come up to 15 MN, and then it burns 200 t.
# Four cylinders in force control answer the thrust: each takes its rope from 400 kN to 3 MN, in the wind.
#
#   hitl-sim run stage_hold_down

simulation: {start: settled}

joints:
  top: {pos: [0, 0, 120], fixed: true}
  stage:
    pos: [0, 0, 60]
    mass: {table: [[7 s, 500 t], [127 s, 300 t]]}
    momentum_damping: 1.5 /s
    force:
      - 1e5*sin(0.1*t)                            # the wind
      - -1.25e5*sin(0.2*t + 0.3)
      - {table: [[2 s, 0], [7 s, 15 MN]]}         # the thrust

springs:
  structure: {between: [stage, top], unstretched_length: 59.997146, stiffness: 1.718451e9}

# Each part brings an axis (east), and east_base, east_tip, east_rope, east_load, east_length and east_loop.
parts:
  east: {use: parts/hold_down_axis.yaml, with: {load: stage, x: 1, channel: 0}}
  south: {use: parts/hold_down_axis.yaml, with: {load: stage, y: -1, channel: 1}}
  west: {use: parts/hold_down_axis.yaml, with: {load: stage, x: -1, channel: 2}}
  north: {use: parts/hold_down_axis.yaml, with: {load: stage, y: 1, channel: 3}}

sliders:
  stage.force.x: [-500 kN, 500 kN]
  east_loop.kp: [-100 V/MN, 0]
