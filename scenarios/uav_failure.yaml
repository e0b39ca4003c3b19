description: When one of four UAVs fails, does it pay to pass tasks among the other three?

# One UAV goes down at 5 s. Its tasks are lost, and its cameras hand over to the nearest UAVs,
# which then have more work than they can do. The hardware's times are measured: see the report
# for their provenance. The network and the load are assumed.

duration: 20 s
warmup: 1 s
replications: 4
area: [600 m, 600 m]
on_late: drop

radio:
  channel: {type: al_hourani, frequency: 2 GHz, environment: suburban}
  handover: {interruption: 200 ms}

uavs:
  relay:
    positions: [[150, 150, 100], [450, 150, 100], [150, 450, 100], [450, 450, 100]]
    bandwidth: 20 MHz
    device: jetson-agx-orin-maxn
    outages:            # For failures at random: `failures: {mean_up: 60 s, mean_down: 10 s}`.
      - {start: 5 s, duration: 10 s, members: [0]}

terminals:
  camera:               # Three near each UAV.
    positions: [
      [100, 100], [200, 120], [190, 170], [400, 100], [500, 120], [450, 200],
      [100, 400], [200, 420], [150, 500], [400, 400], [500, 420], [450, 500],
    ]
    device: jetson-nano-5w
    arrivals: {type: poisson, rate: 14/s}

links:
  mesh: {between: [relay, relay], rate: 100 Mbit/s}

tasks:
  detect: {model: resnet18, activation_bits: 8, deadline: 200 ms}

policies:
  scheduler: triage
  partitioner: offload

sweep:
  policies.placement: [serving_uav, least_loaded, earliest_finish]
  uavs.relay.outages.0.duration: [1 s, 5 s, 10 s, 15 s]
