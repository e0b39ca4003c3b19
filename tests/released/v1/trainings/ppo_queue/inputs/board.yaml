version: 1
model: tiny
device: board
provenance: {kind: assumed, source: Made up for this test.}
input: 40 kB
correlation: 0.5
blocks:
  - {name: stem, time: 4 ms, std: 0.2 ms, output_elements: 20000}
  - {name: body, time: 12 ms, std: 0.4 ms, output_elements: 2000}
  - {name: head, time: 20 ms}
