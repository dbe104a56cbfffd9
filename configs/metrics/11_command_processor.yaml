# The command processor: its fetcher (CPF) reads queues, and its packet processor (CPC) starts
# kernels.

cpf.utilization:
  about: How much of the time the fetcher was busy.
  at: [5.1.0 CPF Utilization]
  formula: 100 * CPF_CPF_STAT_BUSY / (CPF_CPF_STAT_BUSY + CPF_CPF_STAT_IDLE)
  unit: "%"
  share: true

cpf.stall:
  about: Share of its busy time that it was stalled.
  at: [5.1.1 CPF Stall]
  formula: 100 * CPF_CPF_STAT_STALL / CPF_CPF_STAT_BUSY
  unit: "%"
  better: lower

cpf.l2_utilization:
  about: How much of the time its link to the L2 was busy.
  at: [5.1.2 CPF-L2 Utilization]
  formula: 100 * CPF_CPF_TCIU_BUSY / (CPF_CPF_TCIU_BUSY + CPF_CPF_TCIU_IDLE)
  unit: "%"
  share: true

cpf.l2_stall:
  about: Share of that link's busy time that it was stalled.
  at: [5.1.3 CPF-L2 Stall]
  formula: 100 * CPF_CPF_TCIU_STALL / CPF_CPF_TCIU_BUSY
  unit: "%"
  better: lower

cpf.translation_stall:
  about: Share of the fetcher's busy time lost to address translation.
  at: [5.1.4 CPF-UTCL1 Stall]
  formula: 100 * CPF_CMP_UTCL1_STALL_ON_TRANSLATION / CPF_CPF_STAT_BUSY
  unit: "%"
  better: lower

cpc.sync_queue_full:
  about: Share of the synchronization queue's busy time that it was full.
  at: [5.2.7 CPC SYNC FIFO Full Rate]
  formula: 100 * CPC_SYNC_FIFO_FULL / CPC_SYNC_WRREQ_FIFO_BUSY
  unit: "%"
  only: [cdna4]
  better: lower

cpc.cane_stall:
  about: Share of the CANE bus's busy time that it was stalled.
  at: [5.2.8 CPC CANE Stall Rate]
  formula: 100 * CPC_CANE_STALL / CPC_CANE_BUSY
  unit: "%"
  only: [cdna4]
  better: lower

cpc.dispatcher_utilization:
  about: Share of the dispatcher's busy cycles in which it sent a workgroup.
  at: [5.2.9 CPC ADC Utilization]
  formula: 100 * CPC_TG_SEND / CPC_GD_BUSY
  unit: "%"
  only: [cdna4]

cpc.utilization:
  about: How much of the time the packet processor was busy.
  at: [5.2.0 CPC Utilization]
  formula: 100 * CPC_CPC_STAT_BUSY / (CPC_CPC_STAT_BUSY + CPC_CPC_STAT_IDLE)
  unit: "%"
  share: true

cpc.stall:
  about: Share of its busy time that it was stalled.
  at: [5.2.1 CPC Stall Rate]
  formula: 100 * CPC_CPC_STAT_STALL / CPC_CPC_STAT_BUSY
  unit: "%"
  better: lower

cpc.decoding:
  about: Share of its busy time spent decoding packets.
  at: [5.2.2 CPC Packet Decoding Utilization]
  formula: 100 * CPC_ME1_BUSY_FOR_PACKET_DECODE / CPC_CPC_STAT_BUSY
  unit: "%"

cpc.dispatching:
  about: Share of its busy time spent handing out workgroups.
  at: [5.2.3 CPC-Workgroup Manager Utilization]
  formula: 100 * CPC_ME1_DC0_SPI_BUSY / CPC_CPC_STAT_BUSY
  unit: "%"

cpc.l2_utilization:
  about: How much of the time its link to the L2 was busy.
  at: [5.2.4 CPC-L2 Utilization]
  formula: 100 * CPC_CPC_TCIU_BUSY / (CPC_CPC_TCIU_BUSY + CPC_CPC_TCIU_IDLE)
  unit: "%"
  share: true

cpc.translation_stall:
  about: Share of its busy time lost to address translation.
  at: [5.2.5 CPC-UTCL1 Stall]
  formula: 100 * CPC_UTCL1_STALL_ON_TRANSLATION / CPC_CPC_STAT_BUSY
  unit: "%"
  better: lower

cpc.translation_utilization:
  about: How much of the time its link to second-level translation was busy.
  at: [5.2.6 CPC-UTCL2 Utilization]
  formula: 100 * CPC_CPC_UTCL2IU_BUSY / (CPC_CPC_UTCL2IU_BUSY + CPC_CPC_UTCL2IU_IDLE)
  unit: "%"
  share: true
