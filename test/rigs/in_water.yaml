# A sinking mass, a floating sphere, and a rope that hangs half in the water. The results are in closed form.
simulation: {duration: 5 s, water: {height: 0, density: 1000}}
bodies:
  buoy: {pos: [5, 0, 0.002], mass: 261.8 kg, shape: {sphere: 0.5}, displaced_volume: 0.5236 m^3, added_mass: 200 kg}
joints:
  sinker: {pos: [0, 0, -2], mass: 500 kg, displaced_volume: 0.2 m^3, added_mass: 100 kg, drag: 150}
  top: {pos: [10, 0, 50], fixed: true}
  weight: {pos: [10, 0, -50], mass: 100 kg, damping: 3e4}
ropes:
  line: {between: [top, weight], axial_stiffness: 1e7 N, mass_per_length: 2 kg/m, segments: 7, displaced_volume: 5e-4}
