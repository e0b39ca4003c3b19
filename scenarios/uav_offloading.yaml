description: How should one UAV fly, and four moving terminals divide their tasks, on one battery?

duration: 10 min
drain: 20 s
replications: 10
seed: 1
area: [400 m, 400 m]

radio:
  channel: {type: los, beta0: -50 dB}
  noise: -100 dBm
  blocking: {probability: 0.5, interval: 10 s, loss: 20 dB}
refresh: {links: 1 s, handover: 10 min}

uavs:
  uav:
    count: 1
    altitude: 100 m
    bandwidth: 1 MHz
    max_speed: 25 m/s
    device: {frequency: 1.2 GHz}
    energy: {kappa: 1e-27, flight: rotary_wing}
    battery: 108 kJ

terminals:
  user:
    count: 4
    mobility: {type: random_waypoint, speed: 1 m/s}
    power: 0.1 W
    device: {frequency: 0.4 GHz}
    energy: {kappa: 1e-27}
    arrivals: {type: bernoulli, slot: 1 s, p: 0.06}

tasks:
  job: {input: {uniform: [2.5 Mbit, 3 Mbit]}, cycles_per_bit: 1000, divisible: true}

objective: {latency: 1/s, energy: 0.1/J, missed: 20}
control: {interval: 1 s, agents: central, sets: [fraction, velocity]}

policies:
  controller: none
  allocator: equal
