# What `profcompare check` applies when it is given no --policy.
version: 1
added: warn
removed: warn
unsure: warn
rules:
  - name: time
    metric: time.mean
    each: [shape, gpu]
    max_increase: 10%
  - name: whole run
    kernel: (all)
    metric: time.total
    per: iteration
    each: gpu
    max_increase: 10%
  - name: step
    metric: step.time
    max_increase: 10%
  - name: copies  # in a trace without steps, where they lengthened the whole
    metric: timeline.copies
    max_increase: 100%
  - name: instructions
    metric:
      - instructions.vector
      - instructions.scalar
      - instructions.vmem_issued
      - instructions.smem
      - instructions.lds
      - instructions.branch
      - instructions.executed
    max_increase: 1%
    if_faster: warn
  - name: scratch
    metric: [launch.scratch, instructions.local]
    max_increase: 0%
    if_faster: warn
