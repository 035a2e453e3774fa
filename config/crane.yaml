# A cylinder on the ground pulls a line over two sheaves, to a hook. A sling with mass joins the hook to a 1 t load.
# The sling starts slack. The crane takes it up, lifts the load a metre off the ground, and puts it down again.
#
#   hitl-sim run crane

simulation: {start: settled}

ground: {height: 0, stiffness: 5 MN/m, damping_ratio: 0.5, friction: 0.6}

joints:
  foot: {pos: [0, 0, 0.2], fixed: true}
  crosshead: {pos: [0, 0, 3.3], mass: 60 kg}
  mast_sheave: {pos: [0, 0, 6], fixed: true}
  jib_sheave: {pos: [4, 0, 7], fixed: true}
  hook: {pos: [4, 0, 3.35], mass: 40 kg, damping: 20}
  load: {pos: [4, 0, 0.4], mass: 1 t, radius: 0.4}

# 12 mm steel-core wire rope.
ropes:
  line:
    between: [crosshead, hook]
    via: [mast_sheave, jib_sheave]
    sheave_efficiency: 98 %
    axial_stiffness: 6.62 MN
    damping: 3000
    breaking_force: 100.5 kN
  sling:
    between: [hook, load]
    unstretched_length: 3 m
    axial_stiffness: 6.62 MN
    mass_per_length: 0.589 kg/m
    segments: 8
    breaking_force: 100.5 kN

cylinders:
  hoist:
    between: [foot, crosshead]
    guided: true
    bore: 80 mm
    rod: 40 mm
    stroke: 1.4 m
    retracted_length: 1.8 m
    dead_volume: 0.5 L
    supply_pressure: 160 bar
    relief_pressure: 250 bar
    friction: {coulomb: 400 N, static: 550 N, viscous: 8000}
    valve: {rated_flow: 100 L/min, natural_frequency: 40 Hz}
    drive: {analog_input_channel: 0, digital_input_channel: 0, units_per_volt: 0.1}

sensors:
  stroke: {type: displacement, between: [foot, crosshead], neutral_length: 1.8 m, volts_per_meter: 7, output_channel: 0}
  hook_load: {type: load_cell, element: sling, end: a, mv_per_v: 2, excitation: 10 V, gain: 500, full_scale_force: 30 kN, output_channel: 1}

controllers:
  loop:
    axis: hoist
    feedback: stroke
    # Retracting lifts. It starts slowly, so that the sling does not snap taut.
    target: 3.1 - 0.54*(cos(pi*clip((t % 24 - 13)/8, 0, 1)) - cos(pi*clip((t % 24 - 1)/8, 0, 1)))
    kp: 150
    velocity_feedforward: 18

sliders:
  load.mass: [200 kg, 4 t]
  load.force.x: [-2 kN, 2 kN]
  loop.kp: [0, 600]
