# Why one run of a kernel is faster than another. docs/causes.md has the method.
#
# A cause has its words for a `gain` and a `loss`, and:
#   premise      the runs are not comparable, so nothing else is named
#   last_resort  it is never named after another
#   exact        its signs do not follow from the time, so they are told even if that is level
#   explains     later causes that are mere effects of this one
#   signs        any one shows it; the one that can save most time gives its size and evidence
#
# A sign goes from the slower run to the faster:
#   cut, raised  the figure that the faster run has less of, or more of, `by` at least that factor
#   when         all must hold; one with a missing figure does not
#   unless       none may hold
#   without      a stand-in for these figures, used only where they were not collected
#   through      the path on which it costs time; with none, it acts on the whole time
#   removes      the share of that path's work that goes; by default, that of the figure
#   at_most      a bound on the share of the time that it saves
#   show         further evidence, in which `limiter` is what caps the slower run's occupancy
#   parts        of the figure, of which the one that fell most is shown
#
# Formulas are those of docs/metrics.md. They can name slow.X, fast.X and ratio.X, which is slow
# over fast. X is a metric, a figure, `time`, or `busiest`: the share of time that the busiest unit
# worked. `renamed` and `other_code` are 1 or 0.

# Each stands for the first of its metrics that both runs have.
figures:
  counted: [instructions.executed, instructions.total, instructions.vector]
  instructions: [instructions.executed, instructions.total, instructions.vector, busy.issue]
  flops: [ops.float, roofline.ops, ops.valu_f32, ops.valu_f64]
  bits: [ops.operand_bits]
  bytes: [memory.bytes, fabric.read_bytes, busy.memory]
  read_bytes: [fabric.read_bytes, memory.bytes, busy.memory]
  bandwidth: [memory.bandwidth_percent, memory.bandwidth, fabric.read_bandwidth]
  requests: [instructions.global_accesses, instructions.global_loads]
  stores: [instructions.global_stores]
  atomics: [instructions.global_atomics]
  lds_atomics: [instructions.shared_atomics]
  sectors: [l1.sectors, l1.load_sectors, l1.accesses]
  needed_sectors: [l1.needed_sectors, l1.sectors, l1.load_sectors, l1.accesses]
  sectors_per_request: [l1.sectors_per_request, l1.sectors_per_load, l1.lines_per_instruction]
  l1_work: [l1.data_cycles, busy.l1]
  # Nsight's default sections have only the SM's busiest pipe, which beside a busy L1 is this one.
  load_store: [busy.load_store, busy.sm]
  lds_loads: [instructions.shared_loads, instructions.lds]
  conflicts: [lds.bank_conflict_cycles]
  lanes: [valu.active_threads, valu.active_percent]
  occupancy: [occupancy.percent]
  registers: [launch.vgprs]
  grid: [launch.grid]
  workgroup: [launch.workgroup]
  lds: [launch.lds]

# The units that work passes through, and the stalls that wait for it. All of it passes the first.
paths:
  global: [busy.l1, busy.address, busy.load_store, busy.l2, busy.memory, stall.long_scoreboard,
    stall.lg_throttle, stall.dependency]
  requests: [busy.l1, busy.address, busy.load_store, stall.long_scoreboard, stall.lg_throttle,
    stall.dependency]
  l1: [busy.l1, busy.load_store]
  beyond_l1: [busy.l2, busy.memory, stall.long_scoreboard, stall.dependency]
  memory: [busy.memory]
  lds: [busy.lds, busy.load_store, stall.short_scoreboard, stall.mio_throttle]
  issue: [busy.issue, busy.vector, busy.scalar, busy.matrix, busy.f32, busy.integer, busy.f64,
    busy.special, busy.sm, stall.wait, stall.executing]
  vector: [busy.vector]
  scalar: [busy.scalar]
  f64: [busy.f64]

causes:
  gpu:
    gain: another GPU
    loss: another GPU
    premise: true

  # An optimisation cuts some amounts and leaves others. A smaller problem cuts them all.
  other_work:
    gain: a smaller problem
    loss: a larger problem
    premise: true
    exact: true
    signs:
      - cut: grid
        by: 1.1
        when:
          - first(ratio.counted, ratio.time ** 2.5) > ratio.grid ** 0.8
          - first(ratio.read_bytes, ratio.grid * (1 - renamed)) > ratio.grid ** 0.3
        unless:
          - abs(ratio.registers - 1) > 0.1
          - abs(ratio.lds - 1) > 0.01
          - abs(ratio.workgroup - 1) > 0.01
          - ratio.needed_sectors < ratio.grid ** 0.6
        show: [flops, counted, bytes]
      - cut: flops
        by: 1.3
        when:
          - ratio.flops < 1000
          - ratio.read_bytes > max(1.15, ratio.flops ** 0.4)
          - ratio.instructions > ratio.flops ** 0.6
        unless:
          - ratio.bits > 1.1
          - ratio.mfma.utilization < 0.1
          - ratio.needed_sectors < 1.15
        show: [bytes, grid]
      - cut: instructions
        by: 1.3
        when:
          - abs(ratio.registers - 1) + abs(ratio.workgroup - 1) < 0.01
          - ratio.read_bytes > ratio.instructions ** 0.6
        unless:
          - abs(ratio.lds - 1) > 0.01
          - ratio.bits > 1.1
          - ratio.flops < ratio.instructions ** 0.6
          - ratio.needed_sectors < ratio.instructions ** 0.6
        show: [bytes, grid]

  # NVIDIA's debug code waits the longest time after every instruction. AMD's keeps its variables
  # in scratch memory.
  debug_build:
    gain: an optimised build
    loss: a debug build
    premise: true
    exact: true
    signs:
      - cut: instructions
        by: 1.5
        when: [slow.wave.fixed_wait > 8, ratio.wave.fixed_wait > 2]
        show: [wave.fixed_wait]
      - cut: instructions
        by: 8
        without: [wave.fixed_wait]
        when:
          - abs(ratio.grid - 1) + abs(ratio.lds - 1) < 0.01
          - ratio.time > 3
        unless:
          - slow.launch.scratch < 1
          - ratio.lanes < 0.7
          - ratio.flops > 3
          - ratio.mfma.utilization < 0.1
          - ratio.l1.sectors > 2
        show: [launch.scratch, registers]

  clock:
    gain: a higher clock
    loss: a lower clock
    exact: true
    explains: [latency_hiding]
    signs:
      - raised: gpu.clock
        by: 1.03
        when: [ratio.time > 1.03]
        at_most: 1 - slow.busy.memory / slow.time.mean
        show: [gpu.cycles]
      - {raised: gpu.memory_clock, by: 1.03, when: [ratio.time > 1.03], through: memory}

  matrix_cores:
    gain: the use of matrix cores
    loss: the loss of matrix cores
    exact: true
    explains: [precision, bank_conflicts, coalescing, data_reuse, wider_access, occupancy,
      cache_hits, memory_traffic, instructions, latency_hiding]
    signs:
      - raised: mfma.utilization
        by: 10
        when: [fast.mfma.utilization > 0.5]
        show: [instructions]
      - {raised: instructions.mfma, by: 10, show: [instructions]}
      - {raised: pipe.tensor_if_busiest, by: 10, without: [mfma.utilization], show: [instructions]}

  precision:
    gain: lower precision
    loss: higher precision
    exact: true
    explains: [coalescing, data_reuse, wider_access, occupancy, cache_hits, memory_traffic,
      instructions, latency_hiding]
    signs:
      - cut: busy.f64
        by: 4
        unless: [ratio.bits < 1.05]
        through: f64
        show: [ops.valu_f64, ops.valu_f32]
      - {cut: bits, by: 1.2, through: issue, show: [ops.valu_f64, ops.valu_f32, ops.valu_f16]}
      - {cut: bits, by: 1.2, when: [ratio.bytes > 1.2], through: global, show: [bytes]}

  # Contended atomics take turns at one address, which no average over units shows. So an atomic
  # is weighed as 30 plain accesses to global memory, or as 8 to LDS.
  atomics:
    gain: less atomic contention
    loss: atomic contention
    exact: true
    explains: [bank_conflicts, parallelism, coalescing, data_reuse, occupancy, cache_hits,
      memory_traffic, instructions, latency_hiding]
    signs:
      - cut: atomics
        by: 1.5
        removes: (slow.atomics - fast.atomics) / (slow.atomics + first(slow.requests / 30, 0))
        show: [busy.atomic, l2.atomics]
      - cut: busy.atomic
        by: 1.5
        removes: 3 * (slow.busy.atomic - fast.busy.atomic) / slow.time.mean
        show: [atomics]
      - cut: lds_atomics
        by: 1.5
        through: lds
        removes: (slow.lds_atomics - fast.lds_atomics) /
          (slow.lds_atomics + first(slow.lds_loads / 8, 0))
      - cut: lds.address_conflict_cycles
        by: 1.5
        through: lds
        removes: (slow.lds.address_conflict_cycles - fast.lds.address_conflict_cycles) /
          slow.lds.index_cycles

  # Scratch that is only allocated costs nothing. What is spilled has to be stored.
  spills:
    gain: fewer register spills
    loss: register spills
    exact: true
    explains: [data_reuse, cache_hits, memory_traffic, instructions, latency_hiding]
    signs:
      - cut: instructions.local
        by: 1.2
        through: global
        removes: first(
          (slow.l1.local_sectors - fast.l1.local_sectors) / (slow.l1.local_sectors + slow.sectors),
          (slow.instructions.local - fast.instructions.local) /
          (slow.instructions.local + first(slow.requests, 0)))
        show: [bytes, registers]
      - cut: launch.scratch
        by: 1.05
        when:
          - first(ratio.stores, ratio.requests) > 1.2
        through: global
        removes: 1 - 1 / ratio.requests
        show: [requests, stores]

  lds_misalignment:
    gain: aligned LDS accesses
    loss: misaligned LDS accesses
    exact: true
    explains: [bank_conflicts, latency_hiding]
    signs:
      - cut: lds.unaligned_cycles
        by: 1.5
        through: lds
        removes: (slow.lds.unaligned_cycles - fast.lds.unaligned_cycles) /
          max(slow.lds.unaligned_cycles, first(slow.lds.index_cycles, 0))
        show: [lds.index_cycles]

  bank_conflicts:
    gain: fewer bank conflicts
    loss: bank conflicts
    exact: true
    explains: [latency_hiding]
    signs:
      # Conflicts that went only because their accesses did are no cause.
      - cut: conflicts
        by: 1.3
        through: lds
        removes: (slow.conflicts - fast.conflicts * max(first(ratio.lds.useful_cycles, 1), 1)) /
          first(slow.lds.index_cycles, slow.conflicts + first(2 * slow.lds_loads, 0))
        show: [lds.conflicts_per_access, lds.index_cycles]
      - {cut: lds.conflicts_per_access, by: 1.3, without: [conflicts], through: lds,
         removes: 1 - (1 + fast.lds.conflicts_per_access) / (1 + slow.lds.conflicts_per_access)}
      - cut: counter.LDSBankConflict
        by: 1.3
        removes: (slow.counter.LDSBankConflict - fast.counter.LDSBankConflict / ratio.time) / 100
      # The same instructions take fewer cycles in the L1, and nothing changes behind it.
      - cut: l1_work
        by: 1.3
        without: [conflicts]
        when:
          - ratio.l1_work > 1.3 * ratio.load_store
          - max(ratio.load_store, ratio.busy.l2) < 1.3
          - slow.lds > 0
        through: l1
        show: [lds]

  parallelism:
    gain: more parallelism
    loss: less parallelism
    explains: [divergence, coalescing, data_reuse, wider_access, occupancy, instructions,
      latency_hiding]
    signs:
      # With many rounds of workgroups, idle units are gaps between them and not a lack of work.
      - raised: cu.utilization
        by: 1.1
        when:
          - first(slow.launch.rounds, 0) * slow.cu.utilization < 300
        show: [grid, launch.rounds]
      - raised: launch.rounds
        by: 1.3
        when: [slow.launch.rounds < 1, ratio.grid / ratio.workgroup < 0.8]
        removes: 1 - first(ratio.occupancy * ratio.cu.utilization,
          slow.launch.rounds / min(fast.launch.rounds, 1))
        at_most: 1 - slow.busiest
        show: [grid, occupancy]
      - raised: workgroup
        by: 2
        when: [slow.workgroup < 32, ratio.grid < 0.6]
        removes: 1 - slow.workgroup / min(fast.workgroup, 32)
        show: [grid, lanes]
      # So few threads leave part of any data-centre GPU empty.
      - raised: grid
        by: 2
        without: [launch.rounds, cu.utilization]
        when: [slow.grid < 16384]
        removes: 1 - slow.grid / min(fast.grid, 32768)

  # Fuller waves do the same work in fewer instructions.
  divergence:
    gain: less divergence
    loss: divergence
    exact: true
    explains: [data_reuse, wider_access, instructions, latency_hiding]
    signs:
      - raised: lanes
        by: 1.08
        unless: [ratio.instructions < 1.05]
        through: issue
        show: [branch.divergent, instructions]
      - raised: valu.enabled_threads
        by: 1.4
        unless:
          - abs(ratio.instructions * ratio.valu.enabled_threads - 1) > 0.25
        through: issue
        show: [instructions]
      - cut: branch.divergent
        by: 2
        when: [slow.branch.divergent > slow.counted / 500, ratio.counted > 1.05]
        unless: [ratio.grid > 1.3]
        through: issue
        removes: 1 - 1 / ratio.counted
        show: [lanes, counted]

  # Sectors are requests times sectors per request. Coalescing cuts the second, and reuse the first.
  # Wider accesses trade one for the other.
  coalescing:
    gain: better coalescing
    loss: worse coalescing
    exact: true
    explains: [cache_hits, memory_traffic, instructions, latency_hiding]
    signs:
      - cut: sectors_per_request
        by: 1.2
        unless: [ratio.sectors < 1.15]
        through: global
        removes: 1 - 1 / min(ratio.sectors_per_request,
          first(ratio.sectors / ratio.l1.needed_sectors, ratio.sectors, ratio.sectors_per_request))
        show: [sectors, l1.excess_sectors]
      - cut: l1.excess_percent
        by: 1.1
        without: [sectors_per_request]
        through: global
        removes: 1 - (100 - slow.l1.excess_percent) / (100 - fast.l1.excess_percent)
        show: [l1.excess_sectors]
      - {raised: l1.sector_use, by: 1.2, without: [sectors_per_request], through: global}
      - {raised: l1.coalescing, by: 1.1, without: [sectors_per_request], through: global}
      - cut: l1.l2_writes
        by: 1.3
        without: [sectors_per_request]
        when: [ratio.l1.l2_writes > 1.3 * ratio.stores]
        through: global
      # The same instructions take fewer cycles in the L1, and LDS is not why.
      - cut: l1_work
        by: 1.3
        without: [sectors_per_request, l1.excess_sectors]
        when:
          - ratio.l1_work > 1.3 * ratio.load_store
          - ratio.load_store < 1.3
          - min(slow.lds, 1.3 / ratio.busy.l2) < 1
        through: global
        show: [busy.l2]
      # More instructions and yet less work for the L2, as when a transpose goes through LDS.
      - cut: busy.l2
        by: 1.5
        without: [sectors_per_request, l1.excess_sectors, l1.sector_use]
        when: [ratio.load_store < 0.85]
        through: global

  data_reuse:
    gain: more data reuse
    loss: less data reuse
    exact: true
    explains: [wider_access, cache_hits, memory_traffic, instructions, latency_hiding]
    signs:
      - cut: requests
        by: 1.2
        unless: [ratio.needed_sectors < 1.2]
        through: global
        removes: 1 - 1 / min(ratio.requests, first(ratio.needed_sectors, ratio.requests))
        show: [needed_sectors, lds_loads]
      # Loads that fell only as all instructions did are no cause.
      - cut: lds_loads
        by: 1.2
        unless:
          - ratio.lds.useful_cycles < 1.2
          - abs(ratio.lds_loads / ratio.instructions - 1) < 0.08
        through: lds
        removes: 1 - 1 / min(ratio.lds_loads, first(ratio.lds.useful_cycles, ratio.lds_loads))
        show: [lds.useful_cycles, requests]
      - {cut: lds.useful_cycles, by: 1.2, unless: [ratio.lds_loads > 1.2], through: lds}
      # The kernel took more LDS or registers, and its memory units have less to do.
      - cut: l1_work
        by: 1.2
        without: [requests, lds_loads]
        when:
          - min(ratio.lds, ratio.registers) < 0.85
          - ratio.load_store > 0.85
        unless:
          - abs(ratio.l1_work / ratio.instructions - 1) < 0.05
        through: l1
        show: [lds, registers]
      - cut: busy.l2
        by: 1.5
        without: [requests]
        when: [ratio.lds < 0.6, ratio.load_store > 0.85]
        through: global
        show: [lds]
      # A tiled kernel does the same arithmetic with fewer memory instructions.
      - cut: busy.load_store
        by: 1.3
        without: [requests, lds_loads, l1.data_cycles]
        when: [fast.lds > 0, ratio.busy.load_store > 1.1 * ratio.instructions]
        unless: [slow.busy.memory > 2 * slow.busy.load_store]
        through: l1
        show: [lds, registers]

  wider_access:
    gain: wider accesses
    loss: narrower accesses
    exact: true
    explains: [instructions, latency_hiding]
    signs:
      - cut: requests
        by: 1.3
        when: [ratio.requests > 1.3 * ratio.needed_sectors]
        through: requests
        removes: 1 - max(ratio.needed_sectors, 1) / ratio.requests
        show: [sectors_per_request, instructions]
      - cut: lds_loads
        by: 1.3
        when: [ratio.lds_loads > 1.3 * ratio.lds.useful_cycles]
        through: lds
        removes: 1 - max(ratio.lds.useful_cycles, 1) / ratio.lds_loads
        show: [instructions]
      - cut: busy.load_store
        by: 1.25
        without: [requests]
        when: [ratio.busy.load_store > 1.15 * ratio.l1.data_cycles]
        through: requests
        show: [instructions]
      # A kernel that streams has nothing to reuse, so fewer requests must be wider ones.
      - cut: busy.load_store
        by: 1.5
        without: [requests, l1.data_cycles]
        when:
          - slow.busy.memory > 2 * slow.busy.load_store
          - abs(ratio.bytes - 1) < 0.1
        removes: (1 - 1 / ratio.busy.load_store) * (1 - slow.busiest)
        show: [instructions]

  # More waves can only fill time in which the busiest unit was idle, or nearly so.
  occupancy:
    gain: higher occupancy
    loss: lower occupancy
    explains: [latency_hiding]
    signs:
      - raised: occupancy
        by: 1.1
        when:
          - max(first(1 / ratio.occupancy.possible, ratio.registers, 1), first(ratio.lds, 1),
            ratio.workgroup, 1 / ratio.workgroup) > 1.05
        at_most: 1.2 - slow.busiest
        show: [limiter, workgroup, occupancy.possible]
      - raised: occupancy.possible
        by: 1.2
        without: [occupancy]
        removes: (1 - ratio.occupancy.possible) / 2
        at_most: 1 - slow.busiest
        show: [limiter]

  cache_hits:
    gain: more cache hits
    loss: fewer cache hits
    explains: [memory_traffic, latency_hiding]
    signs:
      - raised: l2.hit_rate
        by: 1.05
        unless: [ratio.bytes < 1.1, slow.memory.bytes < 500000]
        through: beyond_l1
        removes: first(1 - 1 / ratio.bytes, 1 - (100 - fast.l2.hit_rate) / (100 - slow.l2.hit_rate))
        show: [bytes, l2.misses]
      - raised: l1.hit_rate
        by: 1.05
        unless:
          - first(ratio.l1.l2_reads, ratio.busy.l2) < 1.1
        through: beyond_l1
        removes: 1 - (100 - fast.l1.hit_rate) / (100 - slow.l1.hit_rate)
        show: [l1.l2_reads]
      - cut: fabric.read_bytes
        by: 1.1
        without: [l2.hit_rate]
        when: [ratio.fabric.read_bytes > 1.1 * ratio.l1.l2_reads]
        through: memory
        removes: 1 - 1 / ratio.bytes
        show: [l1.l2_reads]

  memory_traffic:
    gain: less memory traffic
    loss: more memory traffic
    explains: [latency_hiding]
    signs:
      - {cut: bytes, by: 1.05, through: memory, parts: [fabric.read_bytes, fabric.write_bytes]}

  instructions:
    gain: fewer instructions
    loss: more instructions
    exact: true
    signs:
      - cut: instructions
        by: 1.01
        through: issue
        parts: [instructions.vector, instructions.scalar, instructions.vmem_issued,
          instructions.smem, instructions.lds, instructions.branch]
      - {cut: instructions.vector, by: 1.01, through: vector, show: [instructions.mfma]}
      - cut: instructions.scalar
        by: 1.01
        through: scalar
        at_most: 2 * (slow.instructions.scalar - fast.instructions.scalar) / slow.counted

  # Waiting falls with any gain. It is the cause only where the code changed, the work did not, and
  # nothing above accounts for it.
  latency_hiding:
    gain: better latency hiding
    loss: worse latency hiding
    last_resort: true
    signs:
      - cut: wave.waiting
        by: 1.1
        when: [other_code > 0]
        removes: (slow.wave.waiting - fast.wave.waiting) / slow.time.mean /
          max(first(ratio.instructions, 1), 1)
        show: [bandwidth, vmem.latency]
      - raised: bandwidth
        by: 1.1
        without: [wave.waiting]
        when: [other_code > 0, ratio.instructions < 1.5]
        unless:
          - slow.busiest > 0.8
          - fast.memory.bandwidth_percent < 20
          - abs(ratio.busy.l1 - 1) > 0.3
        removes: (1 - ratio.bandwidth) / 2
