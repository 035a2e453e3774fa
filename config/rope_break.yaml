# A scenario: at full thrust, one of the four ropes parts. The other three must stay in control.
#
#   hitl-sim test rope_break --report report.html

extends: stage_hold_down
simulation: {duration: 25 s}

events:
  - {at: 10 s, set: {east_rope.broken: true}}
  - {when: east_load.value < 100 kN, set: {east.enabled: false}}      # stop the cylinder that has lost its rope

checks:
  - {name: The opposite rope keeps its tension, signal: west_rope.force, min: 2.5 MN, max: 3.5 MN, from: 8 s}
  - {name: A side rope holds its target, signal: north_load.value, target: 3 MN, rms_error: 90 kN, from: 10 s}
  - {name: The stage stays in its stand, signal: stage.x, min: -2 m, max: 2 m}
  - {name: The free cylinder stops short of its end, signal: east.position, min: 5 cm}
