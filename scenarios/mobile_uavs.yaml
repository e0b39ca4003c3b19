description: Should UAVs on a battery hover, patrol or follow the load?

# Three UAVs serve twelve vehicles for five minutes. A rotary wing draws less at 10 m/s than in a
# hover (126 W against 168 W), so a patrol lasts longer, but it flies with no regard to its users.
# The flight and channel models are published ones. Every other figure is assumed.

duration: 300 s
replications: 5
area: [1500 m, 1500 m]
on_late: abort          # A frame is given up at its deadline, also while nothing is in range.

radio:
  channel: {type: al_hourani, frequency: 2 GHz, environment: suburban}
  handover: {hysteresis: 3 dB, interruption: 50 ms, transfer: resume}

refresh: {links: 100 ms, handover: 1 s}

uavs:
  relay:
    count: 3
    altitude: 120 m
    bandwidth: 10 MHz
    range: 600 m        # The radius of coverage on the ground.
    max_speed: 10 m/s
    device: {frequency: 5 GHz}
    energy: {idle: 5 W, busy: 20 W, flight: rotary_wing}
    battery: 45 kJ      # What is left for this part of the mission.

terminals:
  vehicle:
    count: 12
    power: 23 dBm
    mobility: {type: random_waypoint, speed: {uniform: [3 m/s, 8 m/s]}, pause: 20 s}
    device: {frequency: 0.5 GHz}   # Too slow to meet the deadline alone.
    arrivals: {type: poisson, rate: 0.5/s}

tasks:
  frame: {input: {uniform: [1 Mbit, 2 Mbit]}, cycles_per_bit: 400, deadline: 750 ms}

policies:
  scheduler: edf
  partitioner: offload
  allocator: equal_active

sweep:
  flight:               # Each label's settings are merged over the whole scenario.
    hover: {policies: {trajectory: hover}}
    follow_load: {policies: {trajectory: follow_load}}
    patrol:
      uavs: {relay: {mobility: {type: circle, centre: [750, 750], radius: 400 m, speed: 10 m/s}}}
  uavs.relay.battery: [30 kJ, 40 kJ, 50 kJ, 60 kJ]
