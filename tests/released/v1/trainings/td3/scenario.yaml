duration: 100 ms
replications: 1
seed: 7
iscc:
  slot: 10 ms
  channel: {type: synthetic, mean: 0.269, std: 0.31}
policies: {controller: greedy}
