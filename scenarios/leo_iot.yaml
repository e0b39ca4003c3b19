description: How many satellites do buoys need, and should one pass its messages to another?

# Buoys all over the North Atlantic send straight to a constellation, which has one gateway. A
# satellite with no route keeps a message until it has one (`quickest`), or hands it to a neighbour
# that will reach the gateway sooner (`contacts`). Every number is assumed.

duration: 2 h
drain: 20 min
replications: 8
on_late: abort
refresh: {links: 1 s, handover: 20 s, routes: 20 s}

radio:
  channel: {type: free_space, frequency: 1.6 GHz}
  noise: -171 dBm/Hz
  handover: {hysteresis: 3 dB, interruption: 100 ms}

terminals:
  buoy:
    count: 200
    region: {latitude: [10, 50], longitude: [-52, -20]}
    power: 30 dBm
    arrivals: {type: poisson, rate: 6/h}

satellites:
  leo:
    orbits:
      type: walker
      altitude: 600 km
      inclination: 60 deg
      planes: 6
      per_plane: 6
      phasing: 1
      skip: {uniform: [0 s, 24 h]}   # Each replication starts under another sky.
    direct: true
    min_elevation: 15 deg
    bandwidth: 200 kHz
    antenna_gain: 10 dB
    capacity: 1 MB

servers:
  gateway:
    positions: [{name: Munich, latitude: 48.08, longitude: 11.28}]
    workers: unlimited

links:
  cross: {between: [leo, leo], rate: 1 Mbit/s, range: 3000 km}
  down: {between: [leo, gateway], rate: 2 Mbit/s, min_elevation: 10 deg}

tasks:
  reading: {upload: 200 B, server_time: 1 ms, deadline: 20 min}

sweep:
  policies.routing: [contacts, quickest]
  satellites.leo.orbits.per_plane: [3, 4, 6, 9]
