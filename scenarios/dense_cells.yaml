description: Should sixteen close cells all use the whole 20 MHz, or split it into bands?

# A cell with the whole band is quick while its neighbours are quiet, but hears every one of them.
# With two or four bands it has less spectrum, and those that share it are farther away. The
# channel is the urban one of Al-Hourani et al. (2014); the network and the load are assumed.

duration: 20 s
warmup: 1 s
replications: 8
area: [800 m, 800 m]
on_late: abort

radio:
  channel: {type: al_hourani, frequency: 2 GHz, environment: urban}
  interference: true

uavs:
  relay:
    positions: [
      [100, 100], [300, 100], [500, 100], [700, 100],
      [100, 300], [300, 300], [500, 300], [700, 300],
      [100, 500], [300, 500], [500, 500], [700, 500],
      [100, 700], [300, 700], [500, 700], [700, 700],
    ]
    altitude: 150 m
    bandwidth: 20 MHz
    workers: 4

terminals:
  camera:
    count: 160
    power: 20 dBm
    arrivals: {type: poisson, rate: 2/s}

tasks:
  frame: {upload: 1 Mbit, server_time: 5 ms, deadline: 30 ms}

policies:
  allocator: equal_active

sweep:
  reuse:
    one band: {}
    two bands:          # As the squares of a chessboard.
      uavs: {relay: {bandwidth: 10 MHz, band: [a, b, a, b, b, a, b, a, a, b, a, b, b, a, b, a]}}
    four bands:
      uavs: {relay: {bandwidth: 5 MHz, band: [a, b, a, b, c, d, c, d, a, b, a, b, c, d, c, d]}}
  terminals.camera.arrivals.rate: [0.25/s, 0.5/s, 1/s, 1.5/s, 2/s, 3/s]
