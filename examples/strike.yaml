# A ram that can accelerate at 10 m/s2 strikes a resting ball. Which command sends the ball off fastest?
# The best backs up to the ram's limit first. The run-up is then 0.7 m, and the ball leaves at 2 sqrt(2 x 10 x 0.7) = 7.483 m/s.

simulation: {duration: 1 s}

joints:
  base: {pos: [0, 0, 0], fixed: true}
  hammer: {pos: [1, 0, 0], radius: 5 cm}
  ball: {pos: [1.3, 0, 0], mass: 1 kg, radius: 5 cm, gravity: false}

contacts:
  strike: {between: [hammer, ball], stiffness: 1e6}

actuators:
  ram:
    between: [base, hammer]
    control: acceleration
    min_length: 0.5
    max_length: 1.5
    command: {table: [[0, 0], [0.4, 0], [0.5, 0], [1, 0]]}
