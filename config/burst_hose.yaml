# A scenario: after one good cycle the knuckle crane's boom rises again, and the hose to its cylinder bursts.
# The counterbalance valve must hold the boom, and the controllers must halt before the pump has emptied the tank.
#
#   hitl-sim test burst_hose

extends: knuckle_crane
simulation: {duration: 26 s}

events:
  - {at: 20 s, set: {boom_loop.target: {from: 2.05 m, moves: [{at: 20 s, to: 2.3 m, speed: 50 mm/s, acceleration: 50 mm/s^2}]}}}
  - {at: 22 s, set: {boom_hose.burst: true}}

checks:
  - {name: No halt while all is well, signal: boom_loop.halted, max: 0, to: 22 s}
  - {name: The crane halts, signal: hoist_loop.halted, min: 1, from: 22.8 s}
  - {name: The boom sinks by less than 10 mm, signal: boom_ram.length, min: 2.115 m, from: 22 s}
  - {name: The pump stops feeding the leak, signal: pump.flow, max: 1 L/min, from: 24 s}
