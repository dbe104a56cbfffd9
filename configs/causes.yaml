# Likely causes of a change in time, the most specific first. Each is written for a slowdown, and
# is applied with the runs swapped to explain a gain.
#
#   signs     any one fires the rule. Its metric must have really changed (not noise), in the
#             direction `moves`, by `percent` and by `amount`. With `share_of`, the percentage is
#             of that metric, and must also be at least a quarter of the change in time.
#             With `backed_by`, a move within noise will do if one of those metrics rose.
#   which     fills {which} with the metrics that rose most, by amount or by percent
#   unless    rules that explain this one away
#   exact     the signs repeat exactly, so they are worth telling when time has not changed
#   evidence  the metrics to show, where they changed

clock:
  slower: it ran at a lower clock
  faster: it ran at a higher clock
  signs: [{metric: gpu.clock, moves: down, percent: 3}]
  evidence: [gpu.clock]
  exact: true

launch_shape:
  slower: it has another launch shape
  faster: it has another launch shape
  signs:
    - {metric: launch.grid, moves: either}
    - {metric: launch.workgroup, moves: either}
  evidence: [launch.grid, launch.workgroup]
  exact: true

spills:
  slower: it spills more registers to memory
  faster: it spills fewer registers to memory
  signs:
    - {metric: launch.scratch, moves: up}
    - {metric: instructions.local, moves: up, percent: 5}
  evidence: [launch.scratch, instructions.local, address.buffer, launch.vgprs]
  exact: true

matrix_cores:
  slower: it lost the use of matrix cores
  faster: it gained the use of matrix cores
  signs:
    - {metric: instructions.mfma, moves: down, percent: 90}
    - {metric: mfma.utilization, moves: down, percent: 90, amount: 3}
  evidence: [instructions.mfma, mfma.utilization, instructions.valu]
  exact: true

bank_conflicts:
  slower: it has more LDS bank conflicts
  faster: it has fewer LDS bank conflicts
  signs:
    - {metric: lds.conflicts_per_access, moves: up, percent: 20, amount: 0.1}
    - {metric: lds.bank_conflict_cycles, moves: up, percent: 50, amount: 10000}
    - {metric: counter.LDSBankConflict, moves: up, amount: 3}
  evidence: [lds.conflicts_per_access, lds.bank_conflict_cycles, counter.LDSBankConflict]

coalescing:
  slower: its memory accesses coalesce worse
  faster: its memory accesses coalesce better
  signs:
    - {metric: l1.coalescing, moves: down, percent: 10}
    - {metric: l1.lines_per_instruction, moves: up, percent: 25}
    - {metric: l1.sectors_per_request, moves: up, percent: 25}
  evidence: [l1.coalescing, l1.lines_per_instruction, l1.sectors_per_request]

divergence:
  slower: its branches diverge more
  faster: its branches diverge less
  signs: [{metric: valu.active_percent, moves: down, percent: 10}]
  evidence: [valu.active_threads, valu.active_percent, instructions.branch]

occupancy:
  slower: its occupancy is lower{which}
  faster: its occupancy is higher{which}
  signs:
    - {metric: occupancy.percent, moves: down, percent: 15}
    - {metric: occupancy.percent, moves: down, percent: 15, backed_by: [launch.vgprs, launch.agprs, launch.lds]}
  which:
    by: percent
    phrase: " (limiter: {})"
    metrics:
      launch.vgprs: vector registers
      launch.agprs: accumulation registers
      launch.sgprs: scalar registers
      launch.lds: LDS
      spi.short_of_vgprs: vector registers
      spi.short_of_lds: LDS
      spi.short_of_scratch: scratch memory
      spi.short_of_barriers: barriers
  evidence: [occupancy.percent]

instructions:
  slower: it runs more{which} instructions
  faster: it runs fewer{which} instructions
  signs:
    - {metric: instructions.vector, moves: up, percent: 1, share_of: instructions.total}
    - {metric: instructions.scalar, moves: up, percent: 1, share_of: instructions.total}
    - {metric: instructions.vmem_issued, moves: up, percent: 1, share_of: instructions.vmem_issued}
    - {metric: instructions.smem, moves: up, percent: 1, share_of: instructions.total}
    - {metric: instructions.lds, moves: up, percent: 1, share_of: instructions.total}
    - {metric: instructions.mfma, moves: up, percent: 1, share_of: instructions.mfma}
    - {metric: instructions.total, moves: up, percent: 1, share_of: instructions.total}
    - {metric: instructions.executed, moves: up, percent: 1, share_of: instructions.executed}
  which:
    by: amount
    phrase: " {}"
    metrics:
      instructions.vector: vector
      instructions.scalar: scalar
      instructions.vmem_issued: vector memory
      instructions.smem: scalar memory
      instructions.lds: LDS
      instructions.mfma: matrix
      instructions.branch: branch
  unless: [matrix_cores]
  evidence: [instructions.total, instructions.executed]
  exact: true

l1_hit_rate:
  slower: its L1 hit rate is lower
  faster: its L1 hit rate is higher
  signs: [{metric: l1.hit_rate, moves: down, amount: 5}]
  evidence: [l1.hit_rate, l1.l2_requests]

l2_hit_rate:
  slower: its L2 hit rate is lower
  faster: its L2 hit rate is higher
  signs: [{metric: l2.hit_rate, moves: down, amount: 5}]
  evidence: [l2.hit_rate, l2.misses]

memory_traffic:
  slower: it moves more data to and from memory
  faster: it moves less data to and from memory
  signs:
    - {metric: memory.bytes, moves: up, percent: 5, share_of: memory.bytes}
    - {metric: fabric.read_bytes, moves: up, percent: 5, share_of: memory.bytes}
  evidence: [memory.bytes, fabric.read_bytes, fabric.write_bytes]
