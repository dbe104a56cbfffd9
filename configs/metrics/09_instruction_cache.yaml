# The L1 instruction cache, which neighbouring compute units share. Its lines hold 64 bytes.

icache.hit_rate:
  about: Share of hits, leaving out misses on a line that was already on its way.
  at: [2.1.29 L1I Hit Rate]
  formula: 100 * icache.hits / (icache.hits + icache.misses)
  unit: "%"
  better: higher
  share: true

icache.hit_rate_all:
  about: Share of hits among all fetches. Low means that the code does not fit.
  at: [13.1.1 Cache Hit Rate, 13.2.4 Cache Hit Rate, 3.1.38 IL1 Hit]
  formula: 100 * icache.hits / sum(icache.hits, icache.misses, icache.repeat_misses)
  unit: "%"
  better: higher
  share: true

icache.bandwidth:
  about: Instruction fetch bandwidth, counting whole lines.
  at: [2.1.30 L1I BW]
  formula: 64 * icache.requests / duration
  unit: GB/s
  peak: 64 * sqc_ghz

icache.bandwidth_percent:
  about: That bandwidth as a share of its peak.
  at: [13.1.0 Bandwidth Utilization]
  formula: 100 * icache.bandwidth / (64 * sqc_ghz)
  unit: "%"
  peak: 100

icache.l2_bandwidth_percent:
  about: Fetches from the L2 as a share of their peak.
  at: [13.1.2 L1I-L2 Bandwidth Utilization]
  formula: 100 * icache.l2_bandwidth / (128 * sqc_ghz)
  unit: "%"
  peak: 100

icache.requests:
  about: Instruction fetches.
  at: [13.2.0 Req, 3.1.37 IL1 Fetch]
  count: SQC_ICACHE_REQ
  unit: requests

icache.hits:
  about: Fetches that found their line.
  at: [13.2.1 Hits]
  count: SQC_ICACHE_HITS
  unit: requests

icache.misses:
  about: Fetches that had to bring in a line.
  at: [13.2.2 Misses - Non Duplicated]
  count: SQC_ICACHE_MISSES
  unit: requests
  better: lower

icache.repeat_misses:
  about: Fetches of a line that was already on its way.
  at: [13.2.3 Misses - Duplicated]
  count: SQC_ICACHE_MISSES_DUPLICATE
  unit: requests
  better: lower

icache.latency:
  about: Round trip of an instruction fetch.
  at: [2.1.31 L1I Fetch Latency, 13.2.5 Instruction Fetch Latency, 3.1.39 IL1 Lat]
  formula: SQ_IFETCH_LEVEL_ACCUM / SQ_IFETCH
  unit: cycles
  better: lower

icache.l2_reads:
  about: Instruction lines read from the L2.
  at: [3.1.40 IL1_L2 Rd]
  count: SQC_TC_INST_REQ
  unit: requests

icache.l2_bandwidth:
  about: Instruction traffic from the L2.
  at: [13.3.0 L1I-L2 Bandwidth]
  formula: 64 * icache.l2_reads / duration
  unit: GB/s
