# The L2 channel by channel, read only on request. [n] stands for each channel, and [*] for all.

l2_channel.hit_rate_all:
  about: Hit rate over all the channels that were recorded.
  at: [18.1.0 L2 Cache Hit Rate]
  formula: 100 * sum(TCC_HIT[*]) / sum(TCC_HIT[*], TCC_MISS[*])
  unit: "%"
  better: higher
  share: true

l2_channel.hit_rate[n]:
  about: Hit rate of one channel.
  at: ["18.2.[n] [n]"]
  formula: 100 * TCC_HIT[n] / (TCC_HIT[n] + TCC_MISS[n])
  unit: "%"
  better: higher
  share: true

l2_channel.requests[n]:
  about: Requests to one channel. Uneven channels mean an unlucky stride.
  at: ["18.3.[n] [n]"]
  count: TCC_REQ[n]
  unit: requests

l2_channel.reads[n]:
  about: Reads that reached one channel.
  at: ["18.4.[n] [n] Read Req"]
  count: TCC_READ[n]
  unit: requests

l2_channel.writes[n]:
  about: Writes that reached one channel.
  at: ["18.4.[n] [n] Write Req"]
  count: TCC_WRITE[n]
  unit: requests

l2_channel.atomics[n]:
  about: Atomics that reached one channel.
  at: ["18.4.[n] [n] Atomic Req"]
  count: TCC_ATOMIC[n]
  unit: requests

l2_channel.fabric_reads[n]:
  about: Reads that left one channel.
  at: ["18.5.[n] [n] Read Req"]
  count: TCC_EA_RDREQ[n]
  unit: requests

l2_channel.fabric_writes[n]:
  about: Writes that left one channel.
  at: ["18.5.[n] [n] Write and Atomic Req"]
  count: TCC_EA_WRREQ[n]
  unit: requests

l2_channel.fabric_atomics[n]:
  about: Atomics that left one channel.
  at: ["18.5.[n] [n] Atomic Req"]
  count: TCC_EA_ATOMIC[n]
  unit: requests

l2_channel.read_latency[n]:
  about: Round trip of one channel's reads.
  at: ["18.6.[n] [n]"]
  formula: TCC_EA_RDREQ_LEVEL[n] / TCC_EA_RDREQ[n]
  unit: cycles
  better: lower

l2_channel.write_latency[n]:
  about: Round trip of one channel's writes.
  at: ["18.7.[n] [n]"]
  formula: TCC_EA_WRREQ_LEVEL[n] / TCC_EA_WRREQ[n]
  unit: cycles
  better: lower

l2_channel.atomic_latency[n]:
  about: Round trip of one channel's atomics.
  at: ["18.8.[n] [n]"]
  formula: TCC_EA_ATOMIC_LEVEL[n] / TCC_EA_ATOMIC[n]
  unit: cycles
  better: lower

l2_channel.read_stall_pcie[n]:
  about: Cycles in which one channel's reads waited for PCIe.
  at: ["18.9.[n] [n] PCIe"]
  count: TCC_EA_RDREQ_IO_CREDIT_STALL[n]
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l2_channel.read_stall_link[n]:
  about: Cycles in which one channel's reads waited for Infinity Fabric.
  at: ["18.9.[n] [n] Infinity Fabric"]
  count: TCC_EA_RDREQ_GMI_CREDIT_STALL[n]
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l2_channel.read_stall_hbm[n]:
  about: Cycles in which one channel's reads waited for HBM.
  at: ["18.9.[n] [n] HBM"]
  count: TCC_EA_RDREQ_DRAM_CREDIT_STALL[n]
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l2_channel.write_stall_pcie[n]:
  about: Cycles in which one channel's writes waited for PCIe.
  at: ["18.10.[n] [n] PCIe"]
  count: TCC_EA_WRREQ_IO_CREDIT_STALL[n]
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l2_channel.write_stall_link[n]:
  about: Cycles in which one channel's writes waited for Infinity Fabric.
  at: ["18.10.[n] [n] Infinity Fabric"]
  count: TCC_EA_WRREQ_GMI_CREDIT_STALL[n]
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l2_channel.write_stall_hbm[n]:
  about: Cycles in which one channel's writes waited for HBM.
  at: ["18.10.[n] [n] HBM"]
  count: TCC_EA_WRREQ_DRAM_CREDIT_STALL[n]
  unit: cycles
  only: [cdna1, cdna2, cdna4]
  better: lower

l2_channel.write_starvation[n]:
  about: Cycles in which one channel had too many writes under way.
  at: ["18.10.[n] [n] Starvation"]
  count: TCC_TOO_MANY_EA_WRREQS_STALL[n]
  unit: cycles
  better: lower

l2_channel.reads_128b[n]:
  about: 128-byte reads that left one channel.
  at: ["18.12.[n] [n]"]
  count: TCC_BUBBLE[n]
  unit: requests
  only: [cdna3, cdna4]
