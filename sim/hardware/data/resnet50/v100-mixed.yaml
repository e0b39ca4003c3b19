version: 1
model: resnet50
device: v100-mixed
provenance:
  kind: partly assumed
  source: >-
    NVIDIA (github.com/NVIDIA/DeepLearningExamples, commit 729963dd; Apache-2.0 licence).
  method: >-
    NVIDIA measured the mean time of the whole model at each batch size: ResNet50 v1.5 on one V100,
    mixed precision in TensorFlow without XLA. The blocks are assumed: they divide the time of a
    batch of 1 in the shares measured on jetson-agx-orin-15w.
  limits: >-
    Only the whole model was timed, so the time at any cut inside it is assumed, and so is that a
    part of the model gains from batching as the whole does. No spread is recorded.
input: 150528 B
blocks:
  - {name: conv1, time: 0.0977 ms, output_elements: 802816}
  - {name: maxpool, time: 0.0324 ms, output_elements: 200704}
  - {name: layer1.0, time: 0.2861 ms, output_elements: 802816}
  - {name: layer1.1, time: 0.2254 ms, output_elements: 802816}
  - {name: layer1.2, time: 0.226 ms, output_elements: 802816}
  - {name: layer2.0, time: 0.312 ms, output_elements: 401408}
  - {name: layer2.1, time: 0.2128 ms, output_elements: 401408}
  - {name: layer2.2, time: 0.2125 ms, output_elements: 401408}
  - {name: layer2.3, time: 0.2131 ms, output_elements: 401408}
  - {name: layer3.0, time: 0.3237 ms, output_elements: 200704}
  - {name: layer3.1, time: 0.2256 ms, output_elements: 200704}
  - {name: layer3.2, time: 0.2266 ms, output_elements: 200704}
  - {name: layer3.3, time: 0.2269 ms, output_elements: 200704}
  - {name: layer3.4, time: 0.2262 ms, output_elements: 200704}
  - {name: layer3.5, time: 0.2249 ms, output_elements: 200704}
  - {name: layer4.0, time: 0.3739 ms, output_elements: 100352}
  - {name: layer4.1, time: 0.2711 ms, output_elements: 100352}
  - {name: layer4.2, time: 0.2716 ms, output_elements: 100352}
  - {name: avgpool, time: 0.0325 ms, output_elements: 2048}
  - {name: fc, time: 0.029 ms, output_elements: 1000}
batches:
  - {size: 1, time: 4.25 ms}
  - {size: 2, time: 4.32 ms}
  - {size: 4, time: 4.26 ms}
  - {size: 8, time: 5.57 ms}
  - {size: 16, time: 8.13 ms}
  - {size: 32, time: 13.69 ms}
  - {size: 64, time: 23.86 ms}
