version: 1
model: resnet50
device: v100
provenance:
  kind: partly assumed
  source: >-
    NVIDIA (github.com/NVIDIA/DeepLearningExamples, commit 729963dd; Apache-2.0 licence).
  method: >-
    NVIDIA measured the mean time of the whole model at each batch size: ResNet50 v1.5 on one V100,
    float32 in TensorFlow without XLA. The blocks are assumed: they divide the time of a batch of 1
    in the shares measured on jetson-agx-orin-15w.
  limits: >-
    Only the whole model was timed, so the time at any cut inside it is assumed, and so is that a
    part of the model gains from batching as the whole does. No spread is recorded.
input: 150528 B
blocks:
  - {name: conv1, time: 0.133 ms, output_elements: 802816}
  - {name: maxpool, time: 0.0442 ms, output_elements: 200704}
  - {name: layer1.0, time: 0.3898 ms, output_elements: 802816}
  - {name: layer1.1, time: 0.3071 ms, output_elements: 802816}
  - {name: layer1.2, time: 0.3079 ms, output_elements: 802816}
  - {name: layer2.0, time: 0.425 ms, output_elements: 401408}
  - {name: layer2.1, time: 0.29 ms, output_elements: 401408}
  - {name: layer2.2, time: 0.2896 ms, output_elements: 401408}
  - {name: layer2.3, time: 0.2903 ms, output_elements: 401408}
  - {name: layer3.0, time: 0.441 ms, output_elements: 200704}
  - {name: layer3.1, time: 0.3074 ms, output_elements: 200704}
  - {name: layer3.2, time: 0.3087 ms, output_elements: 200704}
  - {name: layer3.3, time: 0.3091 ms, output_elements: 200704}
  - {name: layer3.4, time: 0.3082 ms, output_elements: 200704}
  - {name: layer3.5, time: 0.3065 ms, output_elements: 200704}
  - {name: layer4.0, time: 0.5094 ms, output_elements: 100352}
  - {name: layer4.1, time: 0.3693 ms, output_elements: 100352}
  - {name: layer4.2, time: 0.37 ms, output_elements: 100352}
  - {name: avgpool, time: 0.0443 ms, output_elements: 2048}
  - {name: fc, time: 0.0392 ms, output_elements: 1000}
batches:
  - {size: 1, time: 5.79 ms}
  - {size: 2, time: 6.61 ms}
  - {size: 4, time: 7.12 ms}
  - {size: 8, time: 10.22 ms}
  - {size: 16, time: 15.99 ms}
  - {size: 32, time: 28.19 ms}
  - {size: 64, time: 51.12 ms}
