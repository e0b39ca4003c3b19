description: Should camera drones classify on board or at their base, as the link to it slows?

# The drones make the tasks themselves, so there are no terminals. Neither the six drones (60
# frames a second) nor the base (64) can keep up with 72 alone. The hardware's times are measured:
# see the report for their provenance. The flights, load, link, result and deadline are assumed.

duration: 30 s
warmup: 2 s
replications: 5
area: [1 km, 1 km]
on_late: drop

uavs:
  scout:
    count: 6
    altitude: 80 m
    mobility: {type: random_waypoint, speed: 10 m/s}
    device: jetson-agx-orin-15w
    arrivals: {type: poisson, rate: 12/s}   # The frames in which something has moved.

servers:
  base:                 # Two computers.
    positions: [[500, 500]]
    device: jetson-agx-orin-maxn
    workers: 2

links:                  # Each drone has its own, in both directions.
  radio: {between: [scout, base], rate: 20 Mbit/s, delay: 5 ms}

tasks:                  # A frame is done when its labels are back on the drone.
  frame: {model: resnet50, activation_bits: 8, result: 2 kB, deadline: 300 ms}

policies:
  scheduler: triage

sweep:
  policies.partitioner: [local, offload, min_latency, queue_aware]
  links.radio.rate: [2 Mbit/s, 5 Mbit/s, 10 Mbit/s, 20 Mbit/s, 50 Mbit/s]
