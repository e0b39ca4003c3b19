version: 1
model: resnet18
device: jetson-nano-5w
provenance:
  kind: measured
  source: >-
    The authors of "Multi-Agent Collaborative Inference via DNN Decoupling"
    (github.com/Hao840/MAHPPO, commit f08b11e).
  method: >-
    Jetson Nano in its 5 W mode (nvpmodel -m 1) with clocks fixed, one 224 × 224 image, 101 classes.
    The source gives cumulative times at four cuts and at the end; a block here is the difference of
    two, and bears the name of its last layer.
  limits: >-
    The source states no spread, precision or number of runs. Its times up to a cut are likely to
    include its feature compressor.
input: 150528 B
blocks:
  - {name: maxpool, time: 4.359 ms, output_elements: 200704}
  - {name: layer2.0, time: 12.111 ms, output_elements: 100352}
  - {name: layer3.0, time: 9.007 ms, output_elements: 50176}
  - {name: layer4.0, time: 11.303 ms, output_elements: 25088}
  - {name: fc, time: 9.107 ms, output_elements: 101}
