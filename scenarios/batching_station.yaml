description: How many drones can one T4 serve, and what do batches and smaller frames each buy?

# The ground station's GPU takes 7.3 ms for one ResNet50 image and 23.4 ms for eight, in the bundled
# profile `t4`. The setup time and a frame's time are fitted to those two. All else is assumed, the
# accuracies too: put your own model's in their place.

duration: 20 s
warmup: 2 s
replications: 5
area: [1 km, 1 km]
on_late: drop
metric: accuracy_on_time    # A frame that is late counts as 0.

uavs:
  drone:                # They have no computer of their own.
    count: 8
    altitude: 80 m
    workers: 0
    arrivals: {type: poisson, rate: 15/s}

servers:
  station:
    positions: [[500, 500]]
    batch: {max: 8, setup: 5 ms}

links:                  # Each drone has its own.
  radio: {between: [drone, station], rate: 20 Mbit/s, delay: 5 ms}

tasks:
  frame:
    upload: 40 kB
    server_time: 2.3 ms
    deadline: 150 ms
    accuracy: 0.76
    variants:           # With a half and a quarter of the pixels.
      half: {upload: 20 kB, server_time: 1.15 ms, accuracy: 0.71}
      quarter: {upload: 10 kB, server_time: 0.6 ms, accuracy: 0.62}

policies:
  scheduler: triage

sweep:
  serving:
    one at a time:
      servers: {station: {batch: {max: 1}}}
      policies: {partitioner: {name: fixed, cut: 0}}
    batches:
      policies: {partitioner: {name: fixed, cut: 0}}
    batches of half frames:
      policies: {partitioner: {name: fixed, cut: 0, variant: half}}
    batches, frames by load:
      policies: {partitioner: queue_aware}
  uavs.drone.count: [4, 8, 16, 24, 32, 40]
