version: 1
model: resnet50
device: a100
provenance:
  kind: partly assumed
  source: >-
    NVIDIA (github.com/NVIDIA/DeepLearningExamples, commit 729963dd; Apache-2.0 licence).
  method: >-
    NVIDIA measured the mean time of the whole model at each batch size: ResNet50 v1.5 on one A100,
    TF32 in TensorFlow without XLA. The blocks are assumed: they divide the time of a batch of 1 in
    the shares measured on jetson-agx-orin-15w.
  limits: >-
    Only the whole model was timed, so the time at any cut inside it is assumed, and so is that a
    part of the model gains from batching as the whole does. No spread is recorded.
input: 150528 B
blocks:
  - {name: conv1, time: 0.1209 ms, output_elements: 802816}
  - {name: maxpool, time: 0.0401 ms, output_elements: 200704}
  - {name: layer1.0, time: 0.3541 ms, output_elements: 802816}
  - {name: layer1.1, time: 0.279 ms, output_elements: 802816}
  - {name: layer1.2, time: 0.2797 ms, output_elements: 802816}
  - {name: layer2.0, time: 0.3861 ms, output_elements: 401408}
  - {name: layer2.1, time: 0.2634 ms, output_elements: 401408}
  - {name: layer2.2, time: 0.2631 ms, output_elements: 401408}
  - {name: layer2.3, time: 0.2637 ms, output_elements: 401408}
  - {name: layer3.0, time: 0.4007 ms, output_elements: 200704}
  - {name: layer3.1, time: 0.2793 ms, output_elements: 200704}
  - {name: layer3.2, time: 0.2804 ms, output_elements: 200704}
  - {name: layer3.3, time: 0.2808 ms, output_elements: 200704}
  - {name: layer3.4, time: 0.28 ms, output_elements: 200704}
  - {name: layer3.5, time: 0.2784 ms, output_elements: 200704}
  - {name: layer4.0, time: 0.4628 ms, output_elements: 100352}
  - {name: layer4.1, time: 0.3355 ms, output_elements: 100352}
  - {name: layer4.2, time: 0.3361 ms, output_elements: 100352}
  - {name: avgpool, time: 0.0403 ms, output_elements: 2048}
  - {name: fc, time: 0.0356 ms, output_elements: 1000}
batches:
  - {size: 1, time: 5.26 ms}
  - {size: 2, time: 5.34 ms}
  - {size: 4, time: 6.65 ms}
  - {size: 8, time: 8.31 ms}
  - {size: 16, time: 11.82 ms}
  - {size: 32, time: 19.99 ms}
  - {size: 64, time: 35.82 ms}
