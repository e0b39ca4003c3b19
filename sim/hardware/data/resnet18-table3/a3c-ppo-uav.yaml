version: 1
model: resnet18-table3
device: a3c-ppo-uav
provenance:
  kind: fitted
  source: >-
    Times fitted by the sagsim project. Sizes stated in Table 3 of "Joint Model Partitioning and
    Bandwidth Allocation for UAV-Assisted Space–Air–Ground–Sea Integrated Network: A Hybrid A3C-PPO
    Approach".
  method: >-
    The paper does not publish its layer times, so these were chosen to give its best cuts (Figures
    3 and 4) and its gain over random cuts (Figure 5).
  limits: >-
    No device was timed. Use it only to reproduce that paper; since it was fitted to those results,
    matching them does not confirm them.
input: 1048576 bit
blocks:
  - {name: conv1, time: 0.5 ms, output_elements: 65536}
  - {name: maxpool, time: 0.2 ms, output_elements: 16384}
  - {name: layer1, time: 0.9 ms, output_elements: 16384}
  - {name: layer2, time: 0.9 ms, output_elements: 8192}
  - {name: layer3, time: 0.9 ms, output_elements: 4096}
  - {name: layer4, time: 1.1 ms, output_elements: 2048}
  - {name: avgpool, time: 0.05 ms, output_elements: 512}
  - {name: fc, time: 0.05 ms}
