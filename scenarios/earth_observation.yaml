description: Should a satellite process its images on board or send them down, and with what panel?

# Four satellites in a polar orbit take an image every 15 s over four regions. Processing one on
# board shrinks it to a thousandth, but takes the battery's energy; the ground is in view for some
# minutes an orbit. The stations stand where real ones do. Every other number is assumed.

duration: 10 h
warmup: 1 h
drain: 2 h
replications: 6
on_late: abort
refresh: {routes: 20 s}

satellites:
  eye:
    orbits:
      type: walker
      altitude: 550 km
      inclination: 97.6 deg
      planes: 2
      per_plane: 2
      phasing: 1
      pattern: star
      skip: {uniform: [0 s, 24 h]}     # Each replication starts under another sky.
    arrivals: {type: periodic, interval: 15 s}
    over:
      - {latitude: [35, 70], longitude: [-10, 60]}     # Europe
      - {latitude: [-35, 35], longitude: [-15, 50]}    # Africa
      - {latitude: [25, 60], longitude: [-125, -70]}   # North America
      - {latitude: [5, 55], longitude: [70, 140]}      # Asia
    workers: 1
    device: {frequency: 2 GHz}
    capacity: 8 GB
    energy: {idle: 6 W, busy: 36 W, standby: 0.5 W}
    battery: 20 Wh
    harvest: {solar: 24 W}

servers:
  ground:
    positions:
      - {name: Svalbard, latitude: 78.23, longitude: 15.41}
      - {name: Punta Arenas, latitude: -52.94, longitude: -70.86}
    workers: 8
    device: {frequency: 20 GHz}

links:
  down: {between: [eye, ground], rate: 40 Mbit/s, power: 15 W, min_elevation: 10 deg}

tasks:
  image: {input: 50 MB, cycles_per_bit: 150, result: 50 kB, deliver_to: ground, deadline: 2 h}

sweep:
  policies.partitioner:
    on_board: local
    send_down: offload
  satellites.eye.harvest.solar: [12 W, 18 W, 24 W, 32 W]
