# The L2 cache (TCC), which all compute units of a die share.

l2.hit_rate:
  about: Share of L2 requests that found their line.
  at: [2.1.21 L2 Cache Hit Rate, 17.1.2 Hit Rate, 17.3.7 Cache Hit, 3.1.44 L2 Hit]
  formula: first(100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum), L2CacheHit)
  nvidia: lts__t_sector_hit_rate.pct
  unit: "%"
  only: [amd]
  better: higher
  share: true

l2.bandwidth:
  about: L2 bandwidth, counting whole lines.
  at: [2.1.22 L2 Cache BW, 17.3.0 Bandwidth]
  formula: l2_line * TCC_REQ_sum / duration
  unit: GB/s
  peak: l2_port * total_l2_chan * max_sclk / 1000

l2.utilization:
  about: How much of the time an average channel was busy.
  at: [17.1.0 Utilization]
  formula: 100 * TCC_BUSY_sum / (total_l2_chan * gpu.cycles)
  unit: "%"
  peak: 100

l2.bandwidth_percent:
  about: L2 requests as a share of one per channel and cycle.
  at: [17.1.1 Peak Bandwidth]
  formula: 100 * TCC_REQ_sum / duration / (total_l2_chan * max_sclk / 1000)
  nvidia: lts__throughput.avg.pct_of_peak_sustained_elapsed
  unit: "%"
  peak: 100

l2.read_bandwidth:
  about: Bandwidth of L2 reads, by the 32-byte sectors that they touch.
  at: [17.3.19 Read Bandwidth]
  formula: 32 * TCC_READ_SECTORS_sum / duration
  unit: GB/s
  only: [cdna4]

l2.write_bandwidth:
  about: Bandwidth of L2 writes, by the 32-byte sectors that they touch.
  at: [17.3.20 Write Bandwidth]
  formula: 32 * TCC_WRITE_SECTORS_sum / duration
  unit: GB/s
  only: [cdna4]

l2.atomic_bandwidth:
  about: Bandwidth of L2 atomics, by the 32-byte sectors that they touch.
  at: [17.3.21 Atomic Bandwidth]
  formula: 32 * TCC_ATOMIC_SECTORS_sum / duration
  unit: GB/s
  only: [cdna4]

l2.requests:
  about: Requests from all of the L2's clients.
  at: [17.3.1 Req]
  count: TCC_REQ_sum
  unit: requests

l2.reads:
  about: Reads that reached the L2.
  at: [17.3.2 Read Req, 3.1.41 L2 Rd]
  count: TCC_READ_sum
  unit: requests

l2.writes:
  about: Writes that reached the L2.
  at: [17.3.3 Write Req, 3.1.42 L2 Wr]
  count: TCC_WRITE_sum
  unit: requests

l2.atomics:
  title: L2 atomics
  about: Atomics that reached the L2.
  at: [17.3.4 Atomic Req, 3.1.43 L2 Atomic]
  count: TCC_ATOMIC_sum
  unit: requests

l2.streaming:
  about: Requests marked as not worth keeping, such as non-temporal loads.
  at: [17.3.5 Streaming Req]
  count: TCC_STREAMING_REQ_sum
  unit: requests

l2.bypasses:
  about: Requests that went around the cache.
  at: [17.3.22 Bypass Req]
  count: TCC_BYPASS_REQ_sum
  unit: requests
  only: [cdna4]

l2.probes:
  about: Coherence probes from outside the GPU.
  at: [17.3.6 Probe Req]
  count: TCC_PROBE_sum
  unit: requests

l2.input_requests:
  about: Requests that passed through the input buffer.
  at: [17.3.23 Input Buffer Req]
  count: TCC_IB_REQ_sum
  unit: requests
  only: [cdna4]

l2.hits:
  about: Requests that found their line, or one already on its way.
  at: [17.3.8 Hits]
  count: TCC_HIT_sum
  unit: requests

l2.misses:
  title: L2 misses
  about: Requests that did not find their line.
  at: [17.3.9 Misses]
  count: TCC_MISS_sum
  unit: requests
  better: lower

l2.writebacks:
  about: Dirty lines written to memory, for any reason.
  at: [17.3.10 Writeback]
  count: TCC_WRITEBACK_sum
  unit: lines

l2.writebacks_normal:
  about: Dirty lines written back to make room.
  at: [17.3.11 Writeback (Internal)]
  count: TCC_NORMAL_WRITEBACK_sum
  unit: lines

l2.writebacks_requested:
  about: Dirty lines written back on demand, as by a fence.
  at: [17.3.12 Writeback (vL1D Req)]
  count: TCC_ALL_TC_OP_WB_WRITEBACK_sum
  unit: lines

l2.evictions_normal:
  about: Lines dropped to make room.
  at: [17.3.13 Evict (Internal)]
  count: TCC_NORMAL_EVICT_sum
  unit: lines

l2.evictions_requested:
  about: Lines dropped on demand, as by a fence.
  at: [17.3.14 Evict (vL1D Req)]
  count: TCC_ALL_TC_OP_INV_EVICT_sum
  unit: lines

l2.nc_requests:
  about: L2 requests for non-coherent memory.
  at: [17.3.15 NC Req]
  count: TCC_NC_REQ_sum
  unit: requests

l2.uc_requests:
  about: L2 requests for uncached memory.
  at: [17.3.16 UC Req]
  count: TCC_UC_REQ_sum
  unit: requests

l2.cc_requests:
  about: L2 requests for coherently cached memory.
  at: [17.3.17 CC Req]
  count: TCC_CC_REQ_sum
  unit: requests

l2.rw_requests:
  about: L2 requests for read-write cached memory.
  at: [17.3.18 RW Req]
  count: TCC_RW_REQ_sum
  unit: requests

l2.stall_latency_queue:
  about: Cycles with a full latency queue.
  at: [17.4.0 Stalled on Latency FIFO]
  count: TCC_LATENCY_FIFO_FULL_sum
  unit: cycles
  only: [cdna4]
  better: lower

l2.stall_write_queue:
  about: Cycles with a full queue of data to write.
  at: [17.4.1 Stalled on Write Data FIFO]
  count: TCC_SRC_FIFO_FULL_sum
  unit: cycles
  only: [cdna4]
  better: lower

l2.stall_input:
  about: Cycles in which the input buffer waited for the cache.
  at: [17.4.2 Input Buffer Stalled on L2]
  count: TCC_IB_STALL_sum
  unit: cycles
  only: [cdna4]
  better: lower
