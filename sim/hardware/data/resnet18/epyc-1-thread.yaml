version: 1
model: resnet18
device: epyc-1-thread
provenance:
  kind: measured
  source: The sagsim project. sagsim 0.1.0 `profile measure`, on 2027-01-02.
  method: The model ran in one piece, and the clock was read as it passed each cut, without stopping it. Means of 64 runs by the wall clock, after a warm-up. They alternated with as many plain runs, which give the unsplit time.
  limits: The measurement had a processor for only 51 % of the time, so other work on the machine inflated the times and their spread. One core of a virtual machine on a shared host; no guide to an embedded board.
  settings:
    processor: AMD EPYC
    system: Linux x86_64
    python: 3.11.7
    input: 1x3x224x224 float32
    runtime: torch 2.13.0+cpu, eager
    threads: "1"
input: 150528 B
unsplit_time: 139.12 ms
correlation: 0.384
blocks:
  - {name: conv1, time: 8.227 ms, std: 2.46 ms, output_elements: 802816}
  - {name: maxpool, time: 12.15 ms, std: 3.61 ms, output_elements: 200704}
  - {name: layer1.0, time: 13.08 ms, std: 3.7 ms, output_elements: 200704}
  - {name: layer1.1, time: 13.36 ms, std: 3.92 ms, output_elements: 200704}
  - {name: layer2.0, time: 11.48 ms, std: 3.02 ms, output_elements: 100352}
  - {name: layer2.1, time: 12.84 ms, std: 4 ms, output_elements: 100352}
  - {name: layer3.0, time: 12.15 ms, std: 3.32 ms, output_elements: 50176}
  - {name: layer3.1, time: 14.17 ms, std: 4.36 ms, output_elements: 50176}
  - {name: layer4.0, time: 16.88 ms, std: 4.12 ms, output_elements: 25088}
  - {name: layer4.1, time: 20.63 ms, std: 6.45 ms, output_elements: 25088}
  - {name: avgpool, time: 0.2451 ms, std: 0.726 ms, output_elements: 512}
  - {name: fc, time: 0.5434 ms, std: 1.24 ms}
