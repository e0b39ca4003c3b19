description: Should ships' tasks run on their UAV, on another, or on shore by satellite?

# Ten ships at the Ekofisk field send camera frames to two UAVs, and get what was found sent back.
# The shore, at Stavanger, is below the horizon, and is reached through a constellation laid out
# like Iridium's. The channel and orbit models are published ones. Every rate, speed and load is
# assumed.

duration: 120 s
warmup: 5 s
replications: 4
area: [20 km, 20 km]
origin: {latitude: 56.46, longitude: 3.05}   # The area's south-west corner, in the North Sea.
on_late: drop

radio:
  channel: {type: two_ray, frequency: 2 GHz, reflection: -0.7}
  handover: {hysteresis: 3 dB, interruption: 50 ms}

refresh: {links: 500 ms, handover: 1 s, routes: 1 s}

terminals:
  ship:
    count: 10
    altitude: 15 m      # Of the antenna.
    power: 37 dBm
    mobility: {type: gauss_markov, speed: 14 kn, memory: 0.95}
    device: {frequency: 0.5 GHz}
    arrivals: {type: poisson, rate: 1/s}

uavs:
  relay:
    count: 2
    altitude: 300 m
    bandwidth: 20 MHz
    mobility: {type: circle, radius: 500 m, speed: 20 m/s}   # Each round its own ships.
    device: {frequency: 4 GHz}

satellites:
  leo:                  # They only relay.
    orbits:
      type: walker
      altitude: 780 km
      inclination: 86.4 deg
      planes: 6
      per_plane: 11
      phasing: 2
      pattern: star
      skip: {uniform: [0 s, 24 h]}   # Each replication starts under another sky.

servers:
  shore:
    positions: [{name: Stavanger, latitude: 58.97, longitude: 5.73}]
    workers: 8
    device: {frequency: 20 GHz}

links:
  mesh: {between: [relay, relay], rate: 20 Mbit/s, range: 25 km}
  up: {between: [relay, leo], rate: 5 Mbit/s, min_elevation: 10 deg}
  down: {between: [leo, shore], rate: 100 Mbit/s, min_elevation: 10 deg}

tasks:
  frame:
    input: {uniform: [0.5 Mbit, 1.5 Mbit]}
    cycles_per_bit: 800
    result: 2 kB
    deadline: 1 s

policies:
  scheduler: triage
  partitioner: offload

sweep:
  policies.placement:
    serving_uav: serving_uav
    shore: {name: least_loaded, among: shore}
    least_loaded: least_loaded          # Looks at servers' queues, and not at the way there.
    earliest_finish: earliest_finish    # Counts links, queues and speed.
  terminals.ship.arrivals.rate: [0.5/s, 1/s, 1.5/s, 2/s]
