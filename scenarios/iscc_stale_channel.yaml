# iscc_single_uav, but the controller hears of the channel late and with an error, as a real one
# does. The reward still follows the true channel, so a report can no longer be taken at its word.
description: The ISCC UAV with channel reports that are 30 ms late and 4 dB off

duration: 2 s
replications: 40
seed: 1

iscc:
  reports:
    delay: 30 ms              # Assumed: three slots.
    noise: 4 dB               # Assumed: the standard deviation of each report's error.

policies:
  controller: greedy

sweep:
  policies.controller: [d3pg_light, greedy, drift_plus_penalty, constant]
