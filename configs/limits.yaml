# What limits a kernel, and what to try next. docs/causes.md has the method.

# Of units that are about as busy, the first is named, so the narrower ones come first.
#   shared    by all compute units
#   backs_up  it also counts as busy while a unit behind it holds it up, so any other comes first
units:
  busy.memory: {name: memory bandwidth, bound: memory, shared: true}
  busy.atomic: {name: the L2's atomic unit, bound: memory, shared: true}
  busy.l2: {name: the L2 cache, bound: memory, shared: true}
  busy.lds: {name: LDS, bound: memory}
  busy.load_store: {name: the load/store unit, bound: memory}
  busy.l1: {name: the L1 cache, bound: memory}
  busy.address: {name: the address unit, bound: memory, backs_up: true}
  busy.matrix: {name: the matrix cores, bound: compute}
  busy.f64: {name: the FP64 pipe, bound: compute}
  busy.special: {name: the special function pipe, bound: compute}
  busy.f32: {name: the FP32 pipe, bound: compute}
  busy.integer: {name: the integer pipe, bound: compute}
  busy.vector: {name: the vector ALU, bound: compute}
  busy.scalar: {name: the scalar ALU, bound: compute}
  busy.issue: {name: instruction issue, bound: compute}
  busy.sm: {name: a pipe of the SM, bound: compute}

# What can cap occupancy: the waves that it allows, and the launch fact to look at.
resources:
  workgroup size: {allows: occupancy.by_workgroups, fact: launch.workgroup}
  registers: {allows: occupancy.by_registers, fact: launch.vgprs}
  LDS: {allows: occupancy.by_lds, fact: launch.lds}

# The first that fits is given. `for` lists limits: units, or latency. `capped_by` is a resource.
# Conditions are as in causes.yaml, on the metrics of the one run.
steps:
  - try: build without -G, which turns optimisation off
    when: [wave.fixed_wait > 8]
  - try: launch more workgroups, as this grid leaves much of the GPU empty
    for: [latency]
    when: [launch.rounds < 0.5]
  - try: fuse it with its neighbours, as it is too short to get the GPU going
    for: [latency]
    when: [time.mean < 10000]
  - try: combine updates in a wave or in LDS before each atomic
    for: [busy.atomic, busy.l2, latency]
    when:
      - first(instructions.global_atomics * 10 / instructions.global_accesses,
        2 * busy.atomic / time.mean) > 1
  - try: align LDS accesses to their width, as by padding rows with 16 bytes
    for: [busy.lds, latency]
    when: [lds.unaligned_cycles > lds.index_cycles / 4, busy.lds > time.mean / 4]
  - try: pad or swizzle the LDS layout, to end the bank conflicts
    for: [busy.lds, busy.l1, latency]
    when: [lds.bank_conflict_cycles > lds.index_cycles / 4, busy.lds > time.mean / 4]
  - try: end the spills, with fewer live values and no arrays indexed at run time
    for: &memory_path [busy.memory, busy.l2, busy.l1, busy.load_store, busy.address, latency]
    when: [instructions.local > instructions.global_accesses / 2]
  - try: coalesce, so that neighbouring threads access neighbouring addresses
    for: *memory_path
    when:
      - first(l1.excess_percent / 33, l1.sectors_per_request / 20,
        l1.lines_per_instruction / 20) > 1
  - try: move fewer bytes, by fusing kernels or with a narrower type
    for: [busy.memory, busy.l2]
    when:
      - busy.memory > 0.75 * first(busy.l2, busy.memory)  # what passes the L2 is hardly reused
  - try: compute more results per thread, so that operands stay in registers
    for: [busy.lds]
  - try: make fewer LDS accesses, with wider ones or by keeping values in registers
    for: [busy.load_store, busy.l1]
    when: [busy.lds > busy.l1 / 3]
  - try: reuse what is loaded, in registers or LDS, or load 16 bytes at a time
    for: [busy.load_store, busy.l1, busy.address]
  - try: use larger tiles, so that more is reused before it reaches the L2
    for: [busy.l2]
  - try: group like work in a wave, as many of its threads are idle
    for: [busy.vector, busy.f32, busy.integer, busy.f64, busy.special, busy.issue, busy.sm, latency]
    when: [valu.active_percent < 70]
  - try: use FP32 where it is enough, and look for double literals
    for: [busy.f64]
  - try: use a narrower type, if the results allow it
    for: [busy.matrix]
  - try: take divisions, conversions and transcendental functions out of the inner loop
    for: [busy.special]
  - try: take index arithmetic out of the inner loop, or unroll it
    for: [busy.integer, busy.scalar, busy.issue]
  - try: cut the arithmetic, or move it to a narrower type or the matrix cores
    for: [busy.f32, busy.vector, busy.sm]
  - try: even out the work, as many compute units are idle
    for: [latency]
    when: [cu.utilization < 50]
  - try: use fewer registers, so that more waves can hide the latency
    for: [latency]
    capped_by: registers
    when: &few_waves [occupancy.possible < 60]
  - try: use less LDS, so that more waves can hide the latency
    for: [latency]
    capped_by: LDS
    when: *few_waves
  - try: choose another workgroup size, so that more waves can hide the latency
    for: [latency]
    capped_by: workgroup size
    when: [occupancy.possible < 70]
  - try: synchronise less often, or balance the work between barriers
    for: [latency]
    when: [stall.barrier > time.mean / 3]
  - try: keep more loads in flight, with more elements per thread, unrolling or prefetching
    for: [latency]
