description: How much cache does each UAV need, and should a task go to the UAV that has its model?

# Each task needs one of 60 models, some far more often than others. A UAV that lacks it fetches it
# from the shore, which takes longer than passing the task to a neighbour. Every number is assumed.

duration: 400 s
warmup: 100 s       # The caches start empty.
replications: 5
area: [600 m, 600 m]
on_late: abort

radio:
  channel: {type: fixed, rate: 20 Mbit/s}

terminals:
  camera:
    count: 12
    arrivals: {type: poisson, rate: 0.5/s}

uavs:
  relay:
    positions: [[150, 150], [450, 150], [300, 450]]
    altitude: 100 m
    max_terminals: 4
    cache: {size: 50 MB, policy: lru}

servers:
  store:
    positions: [[3 km, 0]]
    workers: 0      # It holds every model, and runs none.

links:
  mesh: {between: [relay, relay], rate: 200 Mbit/s}
  down: {between: [relay, store], rate: 200 Mbit/s}

tasks:
  frame:
    upload: 1 Mbit
    server_time: 40 ms
    needs: {items: 60, zipf: 0.8, size: 5 MB, from: store}
    deadline: 400 ms

sweep:
  policies:
    own_uav: {placement: serving_uav}
    any_uav: {placement: earliest_finish}
  uavs.relay.cache.policy: [lru, lfu]
  uavs.relay.cache.size: [10 MB, 25 MB, 50 MB, 100 MB, 200 MB]
