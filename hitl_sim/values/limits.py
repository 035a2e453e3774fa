"""The largest input that is accepted. docs/rig-file.md lists these."""

FILE_BYTES = 2_000_000
NESTING = 20
EXTENSIONS = 10
VALUES = 300_000  # after aliases are expanded
ELEMENTS = 10_000
SEGMENTS = 100_000  # in all ropes together
RODS = 2_000
NAME_LENGTH = 64
EXPRESSION_LENGTH = 2_000
EXPRESSION_DEPTH = 100
DERIVED_SIGNALS = 1_000
DERIVED_CHAIN = 20
MOVES = 10_000
SENSOR_DELAY = 1.0  # seconds
TABLE_BYTES = 500_000_000
TABLE_CELLS = 50_000_000
STEPS_PER_SECOND = 10_000_000
IO_RATE = 100_000.0
LEAST_LOOP_TIME, MOST_LOOP_TIME = 1e-6, 1.0  # seconds
LOOPS_PER_EXCHANGE = 1000
DURATION = 1e8
MAGNITUDE = 1e30
CHANNELS = 256  # of each kind, on one DAQ
LEAST_RANGE, MOST_RANGE = 0.1, 1000.0  # volts
LEAST_BITS, MOST_BITS = 8, 24  # topics carry volts as 32-bit floats, which can tell no more counts apart
