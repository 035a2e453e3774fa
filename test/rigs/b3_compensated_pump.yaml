# A pressure-compensated pump, whose load opens in two steps.
simulation: {duration: 6}
volumes:
  tank: {pressure: 0}
  line: {volume: 5 L}
pumps:
  pump:
    between: [tank, line]
    flow: 60 L/min
    compensator: {pressure: 210 bar, range: 10 bar, time_constant: 0.05}
orifices:
  load:
    between: [line, tank]
    rated_flow: 80 L/min
    rated_pressure_drop: 200 bar
    opening: {table: [[0, 0.125], [2, 0.5], [4, 1]], interpolation: hold}
