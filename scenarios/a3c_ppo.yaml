description: How much load does the A3C-PPO paper's whole method hold, beside its baselines and ours?

# The network, hardware and tasks are those of sagsin_3uav.yaml. Unlike in the paper, tasks wait
# for the UAV too; a3c_ppo_paper.yaml is its own setting, in which they do not.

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
  policies:           # ppo, a3c and ppo_queue use the weights that ship with sagsim.
    a3c_ppo: {partitioner: ppo, allocator: a3c, scheduler: weighted_priority}
    only_a3c: {partitioner: offload, allocator: a3c, scheduler: weighted_priority}
    only_ppo: {partitioner: ppo, allocator: random, scheduler: weighted_priority}
    best_fixed_cut: {partitioner: {name: fixed, cut: 7}, scheduler: triage}   # Best at p = 0.3.
    queue_aware: {partitioner: queue_aware, scheduler: triage}
    ppo_queue: {partitioner: ppo_queue, scheduler: triage}
  terminals.camera.arrivals.p: [0.1, 0.14, 0.2, 0.3, 0.34, 0.4]
