version: 1
defaults: true
added: fail
removed: warn
allow_different_gpus: false
ignore: ["debug_*"]
rules:
  - name: fast gemm
    kernel: gemm
    metric: time.mean
    max_increase: [5%, 2us]
    if_faster: ignore
  - name: registers
    metric: [launch.vgprs, launch.sgprs]
    max: 128
    severity: warn
  - metric: l2.hit_rate
    min: 50%
    max_decrease: 10%
