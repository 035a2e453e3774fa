# A scenario: after one good cycle the stage lift rises again, and one valve loses its power and springs shut.
# That corner falls behind. The other three must halt before they rack the deck, which stage_lift's own checks judge.
#
#   hitl-sim test stalled_lift

extends: stage_lift
simulation: {duration: 21 s}

events:
  - at: 16 s
    set:
      front_left_loop.target: {from: 0.5 m, moves: [{at: 16.5 s, to: 1.3 m, speed: 150 mm/s, acceleration: 200 mm/s^2}]}
  - {at: 18 s, set: {back_right.enabled: false}}

checks:
  - {name: No halt while all is well, signal: front_left_loop.halted, max: 0, to: 18 s}
  - {name: The healthy axes halt, signal: front_left_loop.halted, min: 1, from: 18.2 s}
  - {name: The deck stays where it stopped, signal: deck.vz, min: -2 mm/s, max: 2 mm/s, from: 20 s}
