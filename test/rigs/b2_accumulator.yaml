# An accumulator drains through an orifice until it is empty.
simulation: {duration: 8}
volumes:
  tank: {pressure: 0}
  line: {volume: 0.1 L, pressure: 200 bar}
accumulators:
  bottle: {port: line, volume: 10 L, precharge: 90 bar}
orifices:
  drain: {between: [line, tank], rated_flow: 30 L/min, rated_pressure_drop: 100 bar}
