version: 1
model: resnet50
device: t4-mixed
provenance:
  kind: partly assumed
  source: >-
    NVIDIA (github.com/NVIDIA/DeepLearningExamples, commit 729963dd; Apache-2.0 licence).
  method: >-
    NVIDIA measured the mean time of the whole model at each batch size: ResNet50 v1.5 on one T4,
    mixed precision in TensorFlow without XLA. The blocks are assumed: they divide the time of a
    batch of 1 in the shares measured on jetson-agx-orin-15w.
  limits: >-
    Only the whole model was timed, so the time at any cut inside it is assumed, and so is that a
    part of the model gains from batching as the whole does. No spread is recorded.
input: 150528 B
blocks:
  - {name: conv1, time: 0.1096 ms, output_elements: 802816}
  - {name: maxpool, time: 0.0364 ms, output_elements: 200704}
  - {name: layer1.0, time: 0.3211 ms, output_elements: 802816}
  - {name: layer1.1, time: 0.253 ms, output_elements: 802816}
  - {name: layer1.2, time: 0.2536 ms, output_elements: 802816}
  - {name: layer2.0, time: 0.3501 ms, output_elements: 401408}
  - {name: layer2.1, time: 0.2389 ms, output_elements: 401408}
  - {name: layer2.2, time: 0.2386 ms, output_elements: 401408}
  - {name: layer2.3, time: 0.2391 ms, output_elements: 401408}
  - {name: layer3.0, time: 0.3633 ms, output_elements: 200704}
  - {name: layer3.1, time: 0.2532 ms, output_elements: 200704}
  - {name: layer3.2, time: 0.2543 ms, output_elements: 200704}
  - {name: layer3.3, time: 0.2547 ms, output_elements: 200704}
  - {name: layer3.4, time: 0.2539 ms, output_elements: 200704}
  - {name: layer3.5, time: 0.2525 ms, output_elements: 200704}
  - {name: layer4.0, time: 0.4197 ms, output_elements: 100352}
  - {name: layer4.1, time: 0.3043 ms, output_elements: 100352}
  - {name: layer4.2, time: 0.3048 ms, output_elements: 100352}
  - {name: avgpool, time: 0.0365 ms, output_elements: 2048}
  - {name: fc, time: 0.0324 ms, output_elements: 1000}
batches:
  - {size: 1, time: 4.77 ms}
  - {size: 2, time: 5.27 ms}
  - {size: 4, time: 6.75 ms}
  - {size: 8, time: 10.16 ms}
  - {size: 16, time: 17.55 ms}
  - {size: 32, time: 32.92 ms}
  - {size: 64, time: 64.56 ms}
