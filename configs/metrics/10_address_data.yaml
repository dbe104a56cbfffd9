# The address unit (TA) in front of the vector L1, and the data-return unit (TD) behind it.

address.busy:
  about: How much of the time the address units were busy.
  at: [15.1.0 Address Processing Unit Busy]
  formula: 100 * TA_TA_BUSY_sum / gpu.cu_cycles
  unit: "%"
  peak: 100

address.stall_address:
  about: How much of the time the L1 would take no more addresses.
  at: [15.1.1 Address Stall]
  formula: 100 * TA_ADDR_STALLED_BY_TC_CYCLES_sum / gpu.cu_cycles
  unit: "%"
  better: lower

address.stall_data:
  about: How much of the time the L1 would take no more data.
  at: [15.1.2 Data Stall]
  formula: 100 * TA_DATA_STALLED_BY_TC_CYCLES_sum / gpu.cu_cycles
  unit: "%"
  better: lower

address.stall_return:
  about: How much of the time the data-return unit held addresses up.
  at: [15.1.3 Data-Processor → Address Stall]
  formula: 100 * TA_ADDR_STALLED_BY_TD_CYCLES_sum / gpu.cu_cycles
  unit: "%"
  better: lower

address.address_queue_full:
  about: Cycles in which waves could hand over no more addresses.
  at: [15.1.4 Sequencer → TA Address Stall]
  count: SQ_VMEM_TA_ADDR_FIFO_FULL
  unit: cycles
  only: [cdna2, cdna3, cdna4]
  better: lower

address.command_queue_full:
  about: Cycles in which waves could hand over no more commands.
  at: [15.1.5 Sequencer → TA Command Stall]
  count: SQ_VMEM_TA_CMD_FIFO_FULL
  unit: cycles
  only: [cdna2, cdna3, cdna4]
  better: lower

address.data_queue_full:
  about: Cycles in which waves could hand over no more data to write.
  at: [15.1.6 Sequencer → TA Data Stall]
  count: SQ_VMEM_WR_TA_DATA_FIFO_FULL
  unit: cycles
  only: [cdna2, cdna3, cdna4]
  better: lower

address.instructions:
  about: Vector memory instructions that the address units handled.
  at: [15.2.0 Total Instructions]
  count: TA_TOTAL_WAVEFRONTS_sum
  unit: instr

address.flat:
  about: Global and generic memory instructions.
  at: [10.3.0 Global/Generic Instr, 15.2.1 Global/Generic Instructions]
  count: TA_FLAT_WAVEFRONTS_sum
  unit: instr

address.buffer:
  title: Spill/Stack Instr
  about: "Buffer instructions: spills and the stack, but also explicit buffer loads and stores."
  at: [10.3.4 Spill/Stack Instr, 15.2.5 Spill/Stack Instructions]
  count: TA_BUFFER_WAVEFRONTS_sum
  unit: instr

address.flat_loads:
  about: Global and generic loads.
  at: [10.3.1 Global/Generic Read, 15.2.2 Global/Generic Read Instructions]
  count: TA_FLAT_READ_WAVEFRONTS_sum
  unit: instr

address.flat_stores:
  about: Global and generic stores.
  at: [10.3.2 Global/Generic Write, 15.2.3 Global/Generic Write Instructions]
  count: TA_FLAT_WRITE_WAVEFRONTS_sum
  unit: instr

address.flat_atomics:
  about: Global and generic atomics.
  at: [10.3.3 Global/Generic Atomic, 15.2.4 Global/Generic Atomic Instructions]
  count: TA_FLAT_ATOMIC_WAVEFRONTS_sum
  unit: instr

address.buffer_loads:
  about: Buffer loads.
  at: [10.3.5 Spill/Stack Read, 15.2.6 Spill/Stack Read Instructions]
  count: TA_BUFFER_READ_WAVEFRONTS_sum
  unit: instr

address.buffer_stores:
  about: Buffer stores.
  at: [10.3.6 Spill/Stack Write, 15.2.7 Spill/Stack Write Instructions]
  count: TA_BUFFER_WRITE_WAVEFRONTS_sum
  unit: instr

address.buffer_atomics:
  about: Buffer atomics.
  at: [10.3.7 Spill/Stack Atomic, 15.2.8 Spill/Stack Atomic Instructions]
  count: TA_BUFFER_ATOMIC_WAVEFRONTS_sum
  unit: instr

address.flat_loads_to_lds:
  about: Global loads that went straight into LDS.
  at: [15.2.9 Global/Generic Read Instructions for LDS]
  count: TA_FLAT_READ_LDS_WAVEFRONTS_sum
  unit: instr
  only: [cdna4]

address.buffer_loads_to_lds:
  about: Buffer loads that went straight into LDS.
  at: [15.2.10 Spill/Stack Read Instructions for LDS]
  count: TA_BUFFER_READ_LDS_WAVEFRONTS_sum
  unit: instr
  only: [cdna4]

address.buffer_coalescable:
  about: Buffer instructions whose lanes could share requests.
  at: [10.3.8 Spill/Stack Coalesceable Instr]
  count: TA_BUFFER_COALESCEABLE_WAVEFRONTS_sum
  unit: instr
  only: [cdna4]

address.buffer_cycles:
  about: Cycles spent on buffer instructions.
  at: [15.3.0 Spill/Stack Total Cycles]
  count: TA_BUFFER_TOTAL_CYCLES_sum
  unit: cycles

address.buffer_load_cycles:
  about: Cycles spent on coalesced buffer loads.
  at: [15.3.1 Spill/Stack Coalesced Read]
  count: TA_BUFFER_COALESCED_READ_CYCLES_sum
  unit: cycles

address.buffer_store_cycles:
  about: Cycles spent on coalesced buffer stores.
  at: [15.3.2 Spill/Stack Coalesced Write]
  count: TA_BUFFER_COALESCED_WRITE_CYCLES_sum
  unit: cycles

data_return.busy:
  about: How much of the time the data-return units were busy or waiting.
  at: [15.4.0 Data-Return Busy]
  formula: 100 * TD_TD_BUSY_sum / gpu.cu_cycles
  unit: "%"
  peak: 100

data_return.stall_cache:
  about: How much of the time they waited for the L1.
  at: [15.4.1 Cache RAM → Data-Return Stall]
  formula: 100 * TD_TC_STALL_sum / gpu.cu_cycles
  unit: "%"
  better: lower

data_return.stall_launch:
  about: How much of the time they waited for new waves' registers to be set up.
  at: [15.4.2 Workgroup manager → Data-Return Stall]
  formula: 100 * TD_SPI_STALL_sum / gpu.cu_cycles
  unit: "%"
  only: [cdna2, cdna3, cdna4]
  better: lower

data_return.coalescable:
  about: Instructions whose lanes could share requests.
  at: [15.4.3 Coalescable Instructions]
  count: TD_COALESCABLE_WAVEFRONT_sum
  unit: instr

data_return.loads:
  about: Loads. The hardware's load counter includes stores and atomics.
  at: [15.4.4 Read Instructions]
  count: rest(TD_LOAD_WAVEFRONT_sum, data_return.stores + data_return.atomics)
  unit: instr

data_return.stores:
  about: Stores seen by the data-return units.
  at: [15.4.5 Write Instructions]
  count: TD_STORE_WAVEFRONT_sum
  unit: instr

data_return.atomics:
  about: Atomics seen by the data-return units.
  at: [15.4.6 Atomic Instructions]
  count: TD_ATOMIC_WAVEFRONT_sum
  unit: instr

data_return.write_acks:
  about: Stores that were acknowledged.
  at: [15.4.7 Write Ack Instructions]
  count: TD_WRITE_ACKT_WAVEFRONT_sum
  unit: instr
  only: [cdna4]
