description: Three cameras and one UAV, with nothing left to chance
duration: 0.6 s
replications: 2
seed: 7
area: [200 m, 200 m]
profiles: [inputs/board.yaml, inputs/drone.csv]
radio:
  channel: {type: los, beta0: -40 dB}
  noise: -170 dBm/Hz
uavs:
  relay:
    count: 1
    positions:
    - [100 m, 100 m]
    altitude: 50 m
    bandwidth: 3 MHz
    device: drone
terminals:
  camera:
    count: 3
    positions:
    - [20 m, 30 m]
    - [110 m, 90 m]
    - [190 m, 170 m]
    power: 20 dBm
    device: board
    arrivals: {type: trace, file: inputs/arrivals.csv}
tasks:
  alert: {model: tiny, activation_bits: 8, deadline: 35 ms}
  survey: {model: tiny, activation_bits: 16, deadline: 120 ms}
sweep:
  policies.partitioner: [local, min_latency]
  uavs.relay.bandwidth: [1 MHz, 3 MHz]
