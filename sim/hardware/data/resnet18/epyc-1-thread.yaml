version: 1
model: resnet18
device: epyc-1-thread
provenance:
  kind: measured
  source: The sagsim project. sagsim 0.1.0 `profile measure`, on 2027-01-03.
  method: The model ran in one piece, and the clock was read as it passed each cut, without stopping it. Means of 94 runs by the wall clock, after a warm-up. They alternated with as many plain runs, which give the unsplit time.
  limits: One core of a virtual machine on a shared host; no guide to an embedded board.
  settings:
    processor: AMD EPYC
    system: Linux x86_64
    python: 3.11.7
    input: 1x3x224x224 float32
    runtime: torch 2.13.0+cpu, eager
    threads: "1"
input: 150528 B
unsplit_time: 56.639 ms
correlation: 0.63
blocks:
  - {name: conv1, time: 3.2 ms, std: 0.706 ms, output_elements: 802816}
  - {name: maxpool, time: 5.766 ms, std: 1.02 ms, output_elements: 200704}
  - {name: layer1.0, time: 5.903 ms, std: 1.03 ms, output_elements: 200704}
  - {name: layer1.1, time: 5.888 ms, std: 1.12 ms, output_elements: 200704}
  - {name: layer2.0, time: 4.963 ms, std: 0.899 ms, output_elements: 100352}
  - {name: layer2.1, time: 5.744 ms, std: 0.721 ms, output_elements: 100352}
  - {name: layer3.0, time: 5.042 ms, std: 1 ms, output_elements: 50176}
  - {name: layer3.1, time: 6.014 ms, std: 1.54 ms, output_elements: 50176}
  - {name: layer4.0, time: 6.258 ms, std: 0.979 ms, output_elements: 25088}
  - {name: layer4.1, time: 7.249 ms, std: 1.22 ms, output_elements: 25088}
  - {name: avgpool, time: 0.09339 ms, std: 0.00779 ms, output_elements: 512}
  - {name: fc, time: 0.2072 ms, std: 0.0206 ms}
