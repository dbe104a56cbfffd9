# The scalar L1 data cache, which neighbouring compute units share. Its lines hold 64 bytes.

scalar_cache.hit_rate:
  about: Share of hits, leaving out misses on a line that was already on its way.
  at: [2.1.27 sL1D Cache Hit Rate]
  formula: 100 * scalar_cache.hits / (scalar_cache.hits + scalar_cache.misses)
  unit: "%"
  better: higher
  share: true

scalar_cache.hit_rate_all:
  about: Share of hits among all requests.
  at: [14.1.1 Cache Hit Rate, 14.2.4 Cache Hit Rate, 3.1.32 sL1D Hit]
  formula: 100 * scalar_cache.hits / sum(scalar_cache.hits, scalar_cache.misses,
    scalar_cache.repeat_misses)
  unit: "%"
  better: higher
  share: true

scalar_cache.bandwidth:
  about: Scalar cache bandwidth, counting whole lines.
  at: [2.1.28 sL1D Cache BW]
  formula: 64 * scalar_cache.requests / duration
  unit: GB/s
  peak: 64 * sqc_ghz

scalar_cache.bandwidth_percent:
  about: That bandwidth as a share of its peak.
  at: [14.1.0 Bandwidth Utilization]
  formula: 100 * scalar_cache.bandwidth / (64 * sqc_ghz)
  unit: "%"
  peak: 100

scalar_cache.l2_bandwidth_percent:
  about: Traffic to the L2 as a share of its peak.
  at: [14.1.2 sL1D-L2 BW Utilization]
  formula: 100 * scalar_cache.l2_bandwidth / (128 * sqc_ghz)
  unit: "%"
  peak: 100

scalar_cache.requests:
  about: Requests of any size.
  at: [14.2.0 Req, 3.1.31 sL1D Rd]
  count: SQC_DCACHE_REQ
  unit: requests

scalar_cache.hits:
  about: Requests that found their line.
  at: [14.2.1 Hits]
  count: SQC_DCACHE_HITS
  unit: requests

scalar_cache.misses:
  about: Misses that fetched a line.
  at: [14.2.2 Misses - Non Duplicated]
  count: SQC_DCACHE_MISSES
  unit: requests
  better: lower

scalar_cache.repeat_misses:
  about: Misses on a line that was already on its way.
  at: [14.2.3 Misses- Duplicated]
  count: SQC_DCACHE_MISSES_DUPLICATE
  unit: requests
  better: lower

scalar_cache.reads:
  about: Reads of any size.
  at: [14.2.5 Read Req (Total)]
  count: sum(scalar_cache.reads_1, scalar_cache.reads_2, scalar_cache.reads_4, scalar_cache.reads_8,
    scalar_cache.reads_16)
  unit: requests

scalar_cache.atomics:
  about: Scalar atomics.
  at: [14.2.6 Atomic Req]
  count: SQC_DCACHE_ATOMIC
  unit: requests

scalar_cache.reads_1:
  about: Reads of 4 bytes.
  at: [14.2.7 Read Req (1 DWord)]
  count: SQC_DCACHE_REQ_READ_1
  unit: requests

scalar_cache.reads_2:
  about: Reads of 8 bytes.
  at: [14.2.8 Read Req (2 DWord)]
  count: SQC_DCACHE_REQ_READ_2
  unit: requests

scalar_cache.reads_4:
  about: Reads of 16 bytes.
  at: [14.2.9 Read Req (4 DWord)]
  count: SQC_DCACHE_REQ_READ_4
  unit: requests

scalar_cache.reads_8:
  about: Reads of 32 bytes.
  at: [14.2.10 Read Req (8 DWord)]
  count: SQC_DCACHE_REQ_READ_8
  unit: requests

scalar_cache.reads_16:
  about: Reads of 64 bytes.
  at: [14.2.11 Read Req (16 DWord)]
  count: SQC_DCACHE_REQ_READ_16
  unit: requests

scalar_cache.latency:
  about: Round trip of a request. Few profiles collect it.
  at: [3.1.33 sL1D Lat]
  formula: SQC_DCACHE_INFLIGHT_LEVEL_ACCUM / scalar_cache.requests
  unit: cycles
  better: lower

scalar_cache.l2_bandwidth:
  about: Traffic between the scalar caches and the L2.
  at: [14.3.0 sL1D-L2 BW]
  formula: 64 * sum(scalar_cache.l2_reads, scalar_cache.l2_writes, scalar_cache.l2_atomics) /
    duration
  unit: GB/s

scalar_cache.l2_reads:
  about: Scalar reads sent to the L2.
  at: [14.3.1 Read Req, 3.1.34 sL1D_L2 Rd]
  count: SQC_TC_DATA_READ_REQ
  unit: requests

scalar_cache.l2_writes:
  about: Scalar writes sent to the L2.
  at: [14.3.2 Write Req, 3.1.35 sL1D_L2 Wr]
  count: SQC_TC_DATA_WRITE_REQ
  unit: requests

scalar_cache.l2_atomics:
  about: Scalar atomics sent to the L2.
  at: [14.3.3 Atomic Req, 3.1.36 sL1D_L2 Atomic]
  count: SQC_TC_DATA_ATOMIC_REQ
  unit: requests

scalar_cache.l2_stall:
  about: Cycles spent waiting to send to the L2.
  at: [14.3.4 Stall Cycles]
  count: SQC_TC_STALL
  unit: cycles
  better: lower
