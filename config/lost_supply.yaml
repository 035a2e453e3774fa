# A scenario: the pumps fail at full thrust, and the supply falls away over 2 s.
# A pressure switch must shut the valves, so that the trapped oil goes on holding the stage.
#
#   hitl-sim test lost_supply

extends: stage_hold_down
simulation: {duration: 20 s}

events:
  - {at: 10 s, set: {"*.supply_pressure": {table: [[10 s, 280 bar], [12 s, 0]]}}}
  - at: 10.4 s                    # the pressure switch, at 224 bar
    set: {"*.enabled": false}

checks:
  - {name: The trapped oil holds the rope, signal: east_rope.force, min: 2.5 MN, max: 3.5 MN, from: 8 s}
  - {name: No cavitation, signal: east.pressure_a, min: 0}
