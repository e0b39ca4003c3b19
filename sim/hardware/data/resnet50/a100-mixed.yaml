version: 1
model: resnet50
device: a100-mixed
provenance:
  kind: partly assumed
  source: >-
    NVIDIA (github.com/NVIDIA/DeepLearningExamples, commit 729963dd; Apache-2.0 licence).
  method: >-
    NVIDIA measured the mean time of the whole model at each batch size: ResNet50 v1.5 on one A100,
    mixed precision in TensorFlow without XLA. The blocks are assumed: they divide the time of a
    batch of 1 in the shares measured on jetson-agx-orin-15w.
  limits: >-
    Only the whole model was timed, so the time at any cut inside it is assumed, and so is that a
    part of the model gains from batching as the whole does. No spread is recorded.
input: 150528 B
blocks:
  - {name: conv1, time: 0.1036 ms, output_elements: 802816}
  - {name: maxpool, time: 0.0344 ms, output_elements: 200704}
  - {name: layer1.0, time: 0.3036 ms, output_elements: 802816}
  - {name: layer1.1, time: 0.2392 ms, output_elements: 802816}
  - {name: layer1.2, time: 0.2398 ms, output_elements: 802816}
  - {name: layer2.0, time: 0.331 ms, output_elements: 401408}
  - {name: layer2.1, time: 0.2259 ms, output_elements: 401408}
  - {name: layer2.2, time: 0.2256 ms, output_elements: 401408}
  - {name: layer2.3, time: 0.2261 ms, output_elements: 401408}
  - {name: layer3.0, time: 0.3435 ms, output_elements: 200704}
  - {name: layer3.1, time: 0.2394 ms, output_elements: 200704}
  - {name: layer3.2, time: 0.2404 ms, output_elements: 200704}
  - {name: layer3.3, time: 0.2408 ms, output_elements: 200704}
  - {name: layer3.4, time: 0.2401 ms, output_elements: 200704}
  - {name: layer3.5, time: 0.2387 ms, output_elements: 200704}
  - {name: layer4.0, time: 0.3968 ms, output_elements: 100352}
  - {name: layer4.1, time: 0.2877 ms, output_elements: 100352}
  - {name: layer4.2, time: 0.2882 ms, output_elements: 100352}
  - {name: avgpool, time: 0.0345 ms, output_elements: 2048}
  - {name: fc, time: 0.0307 ms, output_elements: 1000}
batches:
  - {size: 1, time: 4.51 ms}
  - {size: 2, time: 4.63 ms}
  - {size: 4, time: 4.63 ms}
  - {size: 8, time: 5.4 ms}
  - {size: 16, time: 8.47 ms}
  - {size: 32, time: 16.23 ms}
  - {size: 64, time: 18.14 ms}
