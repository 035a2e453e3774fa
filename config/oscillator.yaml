# The smallest rig: one mass on one spring, with no gravity and no damping.
# The spring starts 3 m short, so the mass follows x = 3 (1 - cos 4.47214 t) exactly.
#
#   hitl-sim simulate oscillator --duration 10 --out run.csv --plot run.png

joints:
  anchor: {pos: [-10, 0, 5], fixed: true}         # Z is up; a bare number is SI
  mass: {pos: [0, 0, 5], mass: 5 kg, gravity: false}

springs:
  coil: {between: [mass, anchor], unstretched_length: 13 m, stiffness: 100 N/m}

# Knobs to turn while it runs: in the browser page, or with `ros2 param set`.
sliders:
  coil.stiffness: [20, 500]
  mass.damping: [0, 10]
  mass.force.x: [-200 N, 200 N]
