# A scenario: a load cell freezes while the tension rises, so its controller pulls harder and harder.
# An independent overload switch must stop that cylinder in time.
#
#   hitl-sim test frozen_sensor

extends: stage_hold_down
simulation: {duration: 15 s}

events:
  - {at: 4 s, set: {east_load.fault: frozen}}
  - {when: east_rope.force > 3.6 MN, set: {east.enabled: false}}      # the overload switch

checks:
  - {name: The overload is caught, signal: east_rope.force, max: 4 MN}
  - {name: The switch has tripped, signal: east.enabled, max: 0, from: 10 s}
  - {name: The other loops settle, signal: west_load.value, target: 3 MN, from: 2 s, settling_time: 8 s, band: 90 kN, overshoot: 5 %}
