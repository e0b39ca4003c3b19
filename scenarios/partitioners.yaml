description: How much load can the three UAVs hold at 99 % on time, with each way of cutting tasks?

# The network, hardware and tasks are those of sagsin_3uav.yaml.

duration: 16 s
warmup: 1 s
replications: 5
seed: 1
area: [500 m, 500 m]
on_late: drop

radio:
  channel: {type: los, beta0: -20 dB}
  noise: -170 dBm/Hz

uavs:
  relay:
    count: 3
    altitude: {uniform: [40 m, 100 m]}
    bandwidth: 20 MHz
    max_terminals: 4
    device: jetson-agx-orin-maxn

terminals:
  camera:
    count: 12
    power: 26 dBm
    device: jetson-agx-orin-15w
    arrivals: {type: bernoulli, slot: 10 ms, p: 0.3}
    mix: {alert: 0.3, survey: 0.5, inspect: 0.2}

tasks:
  alert: {model: resnet18, activation_bits: 8, deadline: 80 ms}
  survey: {model: resnet18, activation_bits: 8, deadline: 400 ms}
  inspect: {model: resnet50, activation_bits: 8, deadline: 600 ms}

sweep:
  policies:           # Each label's settings are merged over the base.
    paper: {partitioner: min_latency, scheduler: weighted_priority}
    # The best single cut and the best cut for each class, both found by search at p = 0.3.
    best_fixed_cut: {partitioner: {name: fixed, cut: 7}, scheduler: triage}
    best_cut_per_class:
      partitioner: {name: fixed, cut: {alert: 0, survey: 9, inspect: 12}}
      scheduler: triage
    ours: {partitioner: queue_aware, scheduler: triage}
  terminals.camera.arrivals.p: [0.1, 0.12, 0.14, 0.2, 0.26, 0.28, 0.3, 0.32, 0.34]
