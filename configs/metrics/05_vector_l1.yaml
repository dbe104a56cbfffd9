# The vector L1 cache (TCP) of each compute unit, and its address translation.

l1.l2_requests:
  title: L1-L2 requests
  about: Requests that the L1 passed on to the L2.
  count: sum(TCP_TCC_READ_REQ_sum, TCP_TCC_WRITE_REQ_sum, l1.l2_atomics)
  unit: requests
  better: lower

l1.hit_rate:
  about: Share of L1 accesses that did not need the L2.
  at: [2.1.19 vL1D Cache Hit Rate, 16.1.0 Hit rate, 16.3.5 Cache Hit Rate, 3.1.24 VL1 Hit]
  formula: 100 * l1.hits / TCP_TOTAL_CACHE_ACCESSES_sum
  nvidia: l1tex__t_sector_hit_rate.pct
  unit: "%"
  better: higher
  share: true

l1.bytes:
  about: Bytes in the L1 lines that were accessed.
  count: l1_line * TCP_TOTAL_CACHE_ACCESSES_sum
  unit: B

l1.bandwidth:
  about: L1 bandwidth, counting whole lines.
  at: [2.1.20 vL1D Cache BW, 16.3.4 Cache BW]
  formula: l1.bytes / duration
  unit: GB/s
  peak: l1_line * cu_ghz

l1.bandwidth_percent:
  about: L1 bandwidth as a share of its peak.
  at: [16.1.1 Bandwidth Utilization]
  formula: 100 * l1.bandwidth / (l1_line * cu_ghz)
  nvidia: l1tex__throughput.avg.pct_of_peak_sustained_active
  unit: "%"
  peak: 100

l1.utilization:
  about: How much of the time the L1 was processing requests.
  at: [16.1.2 Utilization]
  formula: 100 * TCP_GATE_EN2_sum / TCP_GATE_EN1_sum
  unit: "%"
  share: true

l1.coalescing:
  title: Coalescing
  about: "How well lanes shared requests: 25% is none, and 100% is the best."
  at: [16.1.3 Coalescing, 3.1.26 VL1 Coalesce]
  formula: 100 * 16 * TA_TOTAL_WAVEFRONTS_sum / TCP_TOTAL_ACCESSES_sum
  unit: "%"
  better: higher
  unless: instructions.global_accesses

l1.lines_per_instruction:
  title: L1 accesses per instruction
  about: Cache accesses per memory instruction. Scattered addresses raise it.
  formula: TCP_TOTAL_CACHE_ACCESSES_sum / TA_TOTAL_WAVEFRONTS_sum
  unit: accesses
  better: lower
  unless: instructions.global_accesses

l1.sectors_per_request:
  title: Sectors per request
  about: 32-byte sectors per global load or store. Scattered addresses raise it.
  formula: (l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum +
    l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum) /
    (l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum +
    l1tex__t_requests_pipe_lsu_mem_global_op_st.sum)
  unit: sectors
  only: [nvidia]
  better: lower
  unless: instructions.global_accesses

l1.sectors_per_load:
  title: Sectors per load
  about: 32-byte sectors per global load.
  formula: first(l1.load_sectors / l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum,
    l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio)
  unit: sectors
  only: [nvidia]

l1.load_sectors:
  title: Sectors loaded
  about: 32-byte sectors that global loads asked of the L1.
  count: first(l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum,
    l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum / 32,
    l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second * duration / 32e9)
  unit: sectors
  only: [nvidia]

l1.sectors:
  title: Sectors accessed
  about: 32-byte sectors that global loads and stores asked of the L1.
  count: first(l1.load_sectors + l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum,
    memory_l2_theoretical_sectors_global)
  unit: sectors
  only: [nvidia]

l1.excess_sectors:
  title: Uncoalesced sectors
  about: Sectors beyond those that the same accesses would take if they were coalesced.
  count: first(derived__memory_l2_theoretical_sectors_global_excessive,
    rest(memory_l2_theoretical_sectors_global, memory_l2_theoretical_sectors_global_ideal))
  unit: sectors
  only: [nvidia]
  better: lower

l1.excess_percent:
  title: Share of uncoalesced sectors
  about: Uncoalesced sectors as a share of all.
  formula: first(100 * l1.excess_sectors / l1.sectors, derived__global_excessive_pct)
  unit: "%"
  only: [nvidia]
  better: lower

l1.needed_sectors:
  title: Sectors needed
  about: Sectors that the global accesses would take if they were coalesced.
  count: first(memory_l2_theoretical_sectors_global_ideal,
    rest(memory_l2_theoretical_sectors_global, l1.excess_sectors))
  unit: sectors
  only: [nvidia]

l1.sector_use:
  title: Bytes used of loaded sectors
  about: Share of the bytes in the sectors of global loads that threads asked for.
  formula: first(smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct, 100 *
    smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio / 32)
  unit: "%"
  only: [nvidia]
  better: higher
  peak: 100

l1.local_sectors:
  title: Local memory sectors
  about: 32-byte sectors that local loads and stores asked of the L1.
  count: l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum +
    l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum
  unit: sectors
  only: [nvidia]
  better: lower

l1.data_cycles:
  title: L1 data cycles
  about: Cycles in which an average L1 moved data for global, local or shared accesses. Scattered
    addresses and bank conflicts each take further ones.
  formula: gpu.cycles * l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed / 100
  unit: cycles
  only: [nvidia]

l1.stall_l2_data:
  about: Share of L1 cycles waiting for data from the L2.
  at: [16.2.0 Stalled on L2 Data]
  formula: 100 * TCP_PENDING_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  better: lower

l1.stall_l2_request:
  about: Share of L1 cycles waiting to send a request to the L2.
  at: [16.2.1 Stalled on L2 Req, 3.1.27 VL1 Stall]
  formula: 100 * TCP_TCR_TCP_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  better: lower

l1.stall_read_tag:
  about: Share of L1 cycles lost to reads with conflicting tags.
  at: [16.2.2 Tag RAM Stall (Read)]
  formula: 100 * TCP_READ_TAGCONFLICT_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  better: lower

l1.stall_write_tag:
  about: Share of L1 cycles lost to writes with conflicting tags.
  at: [16.2.3 Tag RAM Stall (Write)]
  formula: 100 * TCP_WRITE_TAGCONFLICT_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  better: lower

l1.stall_atomic_tag:
  about: Share of L1 cycles lost to atomics with conflicting tags.
  at: [16.2.4 Tag RAM Stall (Atomic)]
  formula: 100 * TCP_ATOMIC_TAGCONFLICT_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  better: lower

l1.stall_address:
  about: Share of L1 cycles unable to take an address.
  at: [16.2.5 Stalled on Address]
  formula: 100 * TCP_TCP_TA_ADDR_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  only: [cdna4]
  better: lower

l1.stall_data:
  about: Share of L1 cycles unable to take data.
  at: [16.2.6 Stalled on Data]
  formula: 100 * TCP_TCP_TA_DATA_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  only: [cdna4]
  better: lower

l1.stall_latency_queue:
  about: Share of L1 cycles with a full latency queue.
  at: [16.2.7 Stalled on Latency FIFO]
  formula: 100 * TCP_LFIFO_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  only: [cdna4]
  better: lower

l1.stall_request_queue:
  about: Share of L1 cycles with a full request queue.
  at: [16.2.8 Stalled on Request FIFO]
  formula: 100 * TCP_RFIFO_STALL_CYCLES_sum / TCP_GATE_EN1_sum
  unit: "%"
  only: [cdna4]
  better: lower

l1.stall_read_return:
  about: Share of L1 cycles held up by returning reads.
  at: [16.2.9 Stalled on Read Return]
  formula: 100 * TCP_TCR_RDRET_STALL_sum / TCP_GATE_EN1_sum
  unit: "%"
  only: [cdna4]
  better: lower

l1.requests:
  about: Requests from the address unit.
  at: [16.3.0 Total Req]
  count: TCP_TOTAL_ACCESSES_sum
  unit: requests

l1.reads:
  about: Read requests from the address unit.
  at: [16.3.1 Read Req, 3.1.21 VL1 Rd]
  count: TCP_TOTAL_READ_sum
  unit: requests

l1.writes:
  about: Write requests from the address unit.
  at: [16.3.2 Write Req, 3.1.22 VL1 Wr]
  count: TCP_TOTAL_WRITE_sum
  unit: requests

l1.atomics:
  about: Atomic requests from the address unit.
  at: [16.3.3 Atomic Req, 3.1.23 VL1 Atomic]
  count: TCP_TOTAL_ATOMIC_WITH_RET_sum + TCP_TOTAL_ATOMIC_WITHOUT_RET_sum
  unit: requests

l1.accesses:
  title: L1 accesses
  about: Cache lines looked up.
  at: [16.3.6 Cache Accesses]
  count: TCP_TOTAL_CACHE_ACCESSES_sum
  unit: lines

l1.hits:
  about: Lookups that sent nothing to the L2.
  at: [16.3.7 Cache Hits]
  count: rest(TCP_TOTAL_CACHE_ACCESSES_sum, l1.l2_requests)
  unit: lines

l1.invalidations:
  about: Times that an L1 was flushed, as by a memory fence.
  at: [16.3.8 Invalidations]
  count: TCP_TOTAL_WRITEBACK_INVALIDATES_sum
  unit: requests

l1.l2_bandwidth:
  about: Traffic between the L1s and the L2.
  at: [16.3.9 L1-L2 BW]
  formula: (l1_line * l1.l2_reads + 64 * (l1.l2_writes + l1.l2_atomics)) / duration
  nvidia: 32 * (lts__t_sectors_srcunit_tex_op_read.sum + lts__t_sectors_srcunit_tex_op_write.sum) /
    duration
  unit: GB/s

l1.tag_bank0:
  about: Lookups in tag bank 0. Uneven banks mean an unlucky stride.
  at: [16.3.13 Tag RAM 0 Req]
  count: TCP_TAGRAM0_REQ_sum
  unit: requests
  only: [cdna4]

l1.tag_bank1:
  about: Lookups in tag bank 1. Uneven banks mean an unlucky stride.
  at: [16.3.14 Tag RAM 1 Req]
  count: TCP_TAGRAM1_REQ_sum
  unit: requests
  only: [cdna4]

l1.tag_bank2:
  about: Lookups in tag bank 2. Uneven banks mean an unlucky stride.
  at: [16.3.15 Tag RAM 2 Req]
  count: TCP_TAGRAM2_REQ_sum
  unit: requests
  only: [cdna4]

l1.tag_bank3:
  about: Lookups in tag bank 3. Uneven banks mean an unlucky stride.
  at: [16.3.16 Tag RAM 3 Req]
  count: TCP_TAGRAM3_REQ_sum
  unit: requests
  only: [cdna4]

l1.l2_reads:
  title: Reads that missed the L1
  about: Reads that missed the L1. On NVIDIA GPUs, each is a 32-byte sector.
  at: [16.3.10 L1-L2 Read, 3.1.28 VL1_L2 Rd]
  count: TCP_TCC_READ_REQ_sum
  nvidia: lts__t_sectors_srcunit_tex_op_read.sum
  unit: requests

l1.l2_writes:
  title: Writes to the L2
  about: Writes passed through to the L2. On NVIDIA GPUs, each is a 32-byte sector.
  at: [16.3.11 L1-L2 Write, 3.1.29 VL1_L2 Wr]
  count: TCP_TCC_WRITE_REQ_sum
  nvidia: lts__t_sectors_srcunit_tex_op_write.sum
  unit: requests

l1.l2_atomics:
  about: Atomics passed to the L2, which performs them.
  at: [16.3.12 L1-L2 Atomic, 3.1.30 VL1_L2 Atomic]
  count: TCP_TCC_ATOMIC_WITH_RET_REQ_sum + TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum
  unit: requests

l1.latency:
  about: Time that an average instruction spends in the L1.
  at: [16.3.17 L1 Access Latency, 3.1.25 VL1 Lat]
  formula: TCP_TCP_LATENCY_sum / TCP_TA_TCP_STATE_READ_sum
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l1.l2_read_latency:
  about: Round trip of a read to the L2.
  at: [16.3.18 L1-L2 Read Latency, 3.1.45 L2 Rd Lat]
  formula: TCP_TCC_READ_REQ_LATENCY_sum / (l1.l2_reads + TCP_TCC_ATOMIC_WITH_RET_REQ_sum)
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l1.l2_write_latency:
  about: Round trip of a write to the L2.
  at: [16.3.19 L1-L2 Write Latency, 3.1.46 L2 Wr Lat]
  formula: TCP_TCC_WRITE_REQ_LATENCY_sum / (l1.l2_writes + TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum)
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l1.nc_reads:
  about: Reads sent to the L2 for non-coherent memory.
  at: [16.4.0 NC - Read]
  count: TCP_TCC_NC_READ_REQ_sum
  unit: requests

l1.uc_reads:
  about: Reads sent to the L2 for uncached memory.
  at: [16.4.1 UC - Read]
  count: TCP_TCC_UC_READ_REQ_sum
  unit: requests

l1.cc_reads:
  about: Reads sent to the L2 for coherently cached memory.
  at: [16.4.2 CC - Read]
  count: TCP_TCC_CC_READ_REQ_sum
  unit: requests

l1.rw_reads:
  about: Reads sent to the L2 for read-write cached memory.
  at: [16.4.3 RW - Read]
  count: TCP_TCC_RW_READ_REQ_sum
  unit: requests

l1.nc_writes:
  about: Writes sent to the L2 for non-coherent memory.
  at: [16.4.5 NC - Write]
  count: TCP_TCC_NC_WRITE_REQ_sum
  unit: requests

l1.uc_writes:
  about: Writes sent to the L2 for uncached memory.
  at: [16.4.6 UC - Write]
  count: TCP_TCC_UC_WRITE_REQ_sum
  unit: requests

l1.cc_writes:
  about: Writes sent to the L2 for coherently cached memory.
  at: [16.4.7 CC - Write]
  count: TCP_TCC_CC_WRITE_REQ_sum
  unit: requests

l1.rw_writes:
  about: Writes sent to the L2 for read-write cached memory.
  at: [16.4.4 RW - Write]
  count: TCP_TCC_RW_WRITE_REQ_sum
  unit: requests

l1.nc_atomics:
  about: Atomics sent to the L2 for non-coherent memory.
  at: [16.4.8 NC - Atomic]
  count: TCP_TCC_NC_ATOMIC_REQ_sum
  unit: requests

l1.uc_atomics:
  about: Atomics sent to the L2 for uncached memory.
  at: [16.4.9 UC - Atomic]
  count: TCP_TCC_UC_ATOMIC_REQ_sum
  unit: requests

l1.cc_atomics:
  about: Atomics sent to the L2 for coherently cached memory.
  at: [16.4.10 CC - Atomic]
  count: TCP_TCC_CC_ATOMIC_REQ_sum
  unit: requests

l1.rw_atomics:
  about: Atomics sent to the L2 for read-write cached memory.
  at: [16.4.11 RW - Atomic]
  count: TCP_TCC_RW_ATOMIC_REQ_sum
  unit: requests

tlb.requests:
  about: Address translations asked for.
  at: [16.5.0 Req]
  count: TCP_UTCL1_REQUEST_sum
  unit: requests

tlb.in_flight:
  about: Translations under way, summed over cycles.
  at: [16.5.5 Inflight Req]
  count: TCP_CLIENT_UTCL1_INFLIGHT_sum
  unit: requests
  only: [cdna4]

tlb.hit_rate:
  about: Share of translations found in the first-level cache.
  at: [16.5.1 Hit Ratio]
  formula: 100 * tlb.hits / tlb.requests
  unit: "%"
  better: higher
  share: true

tlb.hits:
  about: Translations found there.
  at: [16.5.2 Hits]
  count: TCP_UTCL1_TRANSLATION_HIT_sum
  unit: requests

tlb.misses:
  about: Translations that had to be fetched.
  at: [16.5.3 Translation Misses]
  count: TCP_UTCL1_TRANSLATION_MISS_sum
  unit: requests
  better: lower

tlb.misses_under_miss:
  about: Misses while another was being served.
  at: [16.5.6 Misses under Translation Miss]
  count: TCP_UTCL1_TRANSLATION_MISS_UNDER_MISS_sum
  unit: requests
  only: [cdna4]
  better: lower

tlb.permission_misses:
  about: Translations found without the needed permission.
  at: [16.5.4 Permission Misses]
  count: TCP_UTCL1_PERMISSION_MISS_sum
  unit: requests
  better: lower

tlb.stall_full:
  about: Translation cycles lost to too many requests under way.
  at: [16.6.0 Cache Full Stall]
  count: TCP_UTCL1_STALL_INFLIGHT_MAX_sum
  unit: cycles
  only: [cdna4]
  better: lower

tlb.stall_miss:
  about: Translation cycles lost to several misses at once.
  at: [16.6.1 Cache Miss Stall]
  count: TCP_UTCL1_STALL_MULTI_MISS_sum
  unit: cycles
  only: [cdna4]
  better: lower

tlb.stall_serial:
  about: Translation cycles lost to requests that must keep their order.
  at: [16.6.2 Serialization Stall]
  count: TCP_UTCL1_SERIALIZATION_STALL_sum
  unit: cycles
  only: [cdna4]
  better: lower

tlb.stall_thrashing:
  about: Translation cycles lost to entries that evict each other.
  at: [16.6.3 Thrashing Stall]
  count: TCP_UTCL1_THRASHING_STALL_sum
  unit: cycles
  only: [cdna4]
  better: lower

tlb.stall_queue:
  about: Translation cycles lost to a full latency queue.
  at: [16.6.4 Latency FIFO Stall]
  count: TCP_UTCL1_LFIFO_FULL_sum
  unit: cycles
  only: [cdna4]
  better: lower

tlb.stall_resident:
  about: Translation cycles lost to queued pages that were not resident.
  at: [16.6.5 Resident Page Full Stall]
  count: TCP_UTCL1_STALL_LFIFO_NO_RES_sum
  unit: cycles
  only: [cdna4]
  better: lower

tlb.stall_second_level:
  about: Translation cycles lost to a busy second-level cache.
  at: [16.6.6 UTCL2 Stall]
  count: TCP_UTCL1_STALL_UTCL2_REQ_OUT_OF_CREDITS_sum
  unit: cycles
  only: [cdna4]
  better: lower
