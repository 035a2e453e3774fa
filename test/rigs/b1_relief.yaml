# A pump against its relief valve. At 0.2 s an orifice opens into a node of only 1 mL.
simulation: {duration: 1}
volumes:
  tank: {pressure: 0}
  line: {volume: 2 L}
  gallery: {volume: 1 mL}
pumps:
  pump: {between: [tank, line], flow: 42 L/min, leakage: 0.01 L/min/bar}
relief_valves:
  relief: {between: [line, tank], cracking_pressure: 200 bar, range: 20 bar, rated_flow: 60 L/min, rated_pressure_drop: 220 bar}
orifices:
  inlet:
    between: [line, gallery]
    rated_flow: 40 L/min
    rated_pressure_drop: 100 bar
    opening: {table: [[0, 0], [0.2, 1]], interpolation: hold}
  drain: {between: [gallery, tank], rated_flow: 30 L/min, rated_pressure_drop: 100 bar}
