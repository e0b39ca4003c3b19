description: Which scheduler keeps the most deadlines as the load on three UAVs grows?

# The area, radio and UAVs are as the A3C-PPO paper states them. The task mix, the deadlines and
# the load are assumed. The hardware's times are measured: see the report for their provenance.

duration: 16 s        # Tasks arrive for this long...
warmup: 1 s           # ...and those of the first second are simulated but not reported.
replications: 5       # Every policy meets the same five networks and arrivals.
seed: 1
area: [500 m, 500 m]
on_late: drop         # A station about to pick first drops the tasks whose deadline has passed.

radio:
  channel: {type: los, beta0: -20 dB}   # Gain β0/d².
  noise: -170 dBm/Hz

uavs:
  relay:              # Named relay-0, relay-1 and relay-2. They hover over the terminals' clusters.
    count: 3
    altitude: {uniform: [40 m, 100 m]}
    bandwidth: 20 MHz
    max_terminals: 4
    device: jetson-agx-orin-maxn

terminals:
  camera:             # Scattered over the area.
    count: 12
    power: 26 dBm
    device: jetson-agx-orin-15w
    arrivals: {type: bernoulli, slot: 10 ms, p: 0.3}   # 30 tasks a second each.
    mix: {alert: 0.3, survey: 0.5, inspect: 0.2}

tasks:                # Each can be cut between any two blocks of its model.
  alert: {model: resnet18, activation_bits: 8, deadline: 80 ms}
  survey: {model: resnet18, activation_bits: 8, deadline: 400 ms}
  inspect: {model: resnet50, activation_bits: 8, deadline: 600 ms}

policies:
  scheduler: weighted_priority   # The paper's Eq. 16.
  partitioner: queue_aware
  allocator: equal
  association: nearest

sweep:                # Every combination is run. All processors are full at about p = 0.33.
  policies.scheduler: [fcfs, wrt, wrt_wt, weighted_priority, triage]
  terminals.camera.arrivals.p: [0.2, 0.25, 0.3, 0.35, 0.4, 0.45]
