version: 1
model: resnet50
device: t4
provenance:
  kind: partly assumed
  source: >-
    NVIDIA (github.com/NVIDIA/DeepLearningExamples, commit 729963dd; Apache-2.0 licence).
  method: >-
    NVIDIA measured the mean time of the whole model at each batch size: ResNet50 v1.5 on one T4,
    float32 in TensorFlow without XLA. The blocks are assumed: they divide the time of a batch of 1
    in the shares measured on jetson-agx-orin-15w.
  limits: >-
    Only the whole model was timed, so the time at any cut inside it is assumed, and so is that a
    part of the model gains from batching as the whole does. No spread is recorded.
input: 150528 B
blocks:
  - {name: conv1, time: 0.1687 ms, output_elements: 802816}
  - {name: maxpool, time: 0.056 ms, output_elements: 200704}
  - {name: layer1.0, time: 0.4941 ms, output_elements: 802816}
  - {name: layer1.1, time: 0.3893 ms, output_elements: 802816}
  - {name: layer1.2, time: 0.3903 ms, output_elements: 802816}
  - {name: layer2.0, time: 0.5388 ms, output_elements: 401408}
  - {name: layer2.1, time: 0.3676 ms, output_elements: 401408}
  - {name: layer2.2, time: 0.3671 ms, output_elements: 401408}
  - {name: layer2.3, time: 0.368 ms, output_elements: 401408}
  - {name: layer3.0, time: 0.5591 ms, output_elements: 200704}
  - {name: layer3.1, time: 0.3897 ms, output_elements: 200704}
  - {name: layer3.2, time: 0.3913 ms, output_elements: 200704}
  - {name: layer3.3, time: 0.3919 ms, output_elements: 200704}
  - {name: layer3.4, time: 0.3907 ms, output_elements: 200704}
  - {name: layer3.5, time: 0.3885 ms, output_elements: 200704}
  - {name: layer4.0, time: 0.6458 ms, output_elements: 100352}
  - {name: layer4.1, time: 0.4682 ms, output_elements: 100352}
  - {name: layer4.2, time: 0.469 ms, output_elements: 100352}
  - {name: avgpool, time: 0.0562 ms, output_elements: 2048}
  - {name: fc, time: 0.0497 ms, output_elements: 1000}
batches:
  - {size: 1, time: 7.34 ms}
  - {size: 2, time: 9.29 ms}
  - {size: 4, time: 13.83 ms}
  - {size: 8, time: 23.41 ms}
  - {size: 16, time: 40.58 ms}
  - {size: 32, time: 77.18 ms}
  - {size: 64, time: 150.82 ms}
