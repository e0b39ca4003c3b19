description: In the A3C-PPO paper's own setting, where nothing waits, how close is PPO to exhaustive search?

# The radio and the bandwidths are as the paper states them. The rates that it reports need a
# distance of 3,026 m and a third of the band. The layer times are fitted to its results.

duration: 1 s
replications: 5
seed: 1

radio:
  channel: {type: los, beta0: -20 dB}
  noise: -170 dBm/Hz

uavs:
  relay:
    positions: [[0, 0, 100]]
    bandwidth: 40 MHz
    device: a3c-ppo-uav
    workers: unlimited                             # No task waits at the UAV...

terminals:
  ship:
    positions: [[3024.3, 0], [0, 3024.3], [-3024.3, 0]]
    power: 26 dBm
    device: a3c-ppo-terminal
    arrivals: {type: periodic, interval: 100 ms}   # ...and each ends before the next arrives.

tasks:
  classify: {model: resnet18-table3}

policies:
  partitioner: min_latency
  allocator: equal

sweep:
  policies.partitioner: [random, offload, local, min_latency, ppo]
  uavs.relay.bandwidth: [20 MHz, 30 MHz, 40 MHz, 50 MHz, 60 MHz]
