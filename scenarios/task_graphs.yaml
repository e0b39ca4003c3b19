description: Which planner keeps tasks of 10 to 30 steps on time as the UAVs fill up?

# Each task is a new random graph. Its steps can run on the robot that made it, on any of three
# UAVs, or on a shore server behind a slow link. `heft` plans as if the network were idle, as
# published, and `heft_with_queues` starts from the backlogs. Every number is assumed.

duration: 5 s
warmup: 1 s
replications: 5
area: [600 m, 600 m]
on_late: abort

radio:
  channel: {type: fixed, rate: 20 Mbit/s}
  downlink: 20 Mbit/s

terminals:
  robot:
    count: 12
    device: {frequency: 1 GHz}
    arrivals: {type: poisson, rate: 1/s}

uavs:
  relay:
    positions: [[150, 150], [450, 150], [300, 450]]
    altitude: 100 m
    max_terminals: 4
    workers: 2
    device: {frequency: 3 GHz}

servers:
  shore:
    positions: [[3 km, 0]]
    workers: 4
    device: {frequency: 6 GHz}

links:
  mesh: {between: [relay, relay], rate: 40 Mbit/s}
  down: {between: [relay, shore], rate: 10 Mbit/s, delay: 10 ms}

tasks:
  scene:
    graph: {steps: {uniform: [10, 30]}, cycles: 5e7, width: 0.5, density: 0.4, ccr: 0.3}
    result: 10 kbit
    deadline: 250 ms

policies:
  scheduler: critical_path

sweep:
  policies.planner:
    queue_aware: queue_aware
    heft_with_queues: {name: heft, queues: true}
    heft: heft
  terminals.robot.arrivals.rate: [0.5/s, 1/s, 2/s, 3/s, 4/s]
