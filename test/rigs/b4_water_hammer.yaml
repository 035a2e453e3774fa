# A valve at the end of a rigid line shuts in 20 ms, once the flow is steady. The values are by characteristics.
simulation: {duration: 1.3}
volumes:
  source: {pressure: 100 bar}
  end: {volume: 0, pressure: 100 bar}
  tank: {pressure: 0}
hoses:
  line: {between: [source, end], length: 20 m, bore: 12 mm, density: 870, viscosity: 0.04}
orifices:
  valve: {between: [end, tank], rated_flow: 20 L/min, rated_pressure_drop: 95 bar, opening: {table: [[1, 1], [1.02, 0]]}}
