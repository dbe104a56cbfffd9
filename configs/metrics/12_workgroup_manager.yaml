# The workgroup manager (SPI), which places workgroups on compute units.

spi.wave_occupancy:
  about: Waves held in the scheduler pipes' queues.
  at: [6.1.9 Schedule-Pipe Wave Occupancy]
  formula: sum(SPI_CSQ_P0_OCCUPANCY, SPI_CSQ_P1_OCCUPANCY, SPI_CSQ_P2_OCCUPANCY,
    SPI_CSQ_P3_OCCUPANCY)
  unit: waves
  only: [cdna4]

gpu.utilization:
  about: How much of the measured time the GPU was active.
  at: [6.1.0 Accelerator Utilization]
  formula: 100 * GRBM_GUI_ACTIVE / GRBM_COUNT
  unit: "%"
  share: true

spi.pipe_utilization:
  about: How much of the time an average scheduler pipe was busy. One kernel uses one pipe in four.
  at: [6.1.1 Scheduler-Pipe Utilization]
  formula: 100 * SPI_CSN_BUSY / (gpu.cycles * pipes_per_gpu * se_per_gpu)
  cdna4: 100 * sum(SPI_CS0_BUSY, SPI_CS1_BUSY, SPI_CS2_BUSY, SPI_CS3_BUSY) / (gpu.cycles *
    pipes_per_gpu * se_per_gpu)
  unit: "%"

spi.pipe_wave_utilization:
  about: How much of the time an average pipe had waves under way.
  at: [6.1.10 Scheduler-Pipe Wave Utilization]
  formula: 100 * SPI_CSC_WAVE_CNT_BUSY / (gpu.cycles * pipes_per_gpu * se_per_gpu)
  unit: "%"
  only: [cdna4]

spi.utilization:
  about: How much of the time any workgroup manager was busy.
  at: [6.1.2 Workgroup Manager Utilization]
  formula: 100 * GRBM_SPI_BUSY / GRBM_GUI_ACTIVE
  unit: "%"
  peak: 100

spi.engine_utilization:
  about: How much of the time an average shader engine had work.
  at: [6.1.3 Shader Engine Utilization]
  formula: 100 * SQ_BUSY_CYCLES / (gpu.cycles * se_per_gpu)
  unit: "%"
  peak: 100

spi.workgroups:
  about: Workgroups started.
  at: [6.1.5 Dispatched Workgroups, 3.1.17 Workgroups]
  formula: SPI_CSN_NUM_THREADGROUPS
  cdna4: sum(SPI_CS0_NUM_THREADGROUPS, SPI_CS1_NUM_THREADGROUPS, SPI_CS2_NUM_THREADGROUPS,
    SPI_CS3_NUM_THREADGROUPS)
  unit: workgroups

spi.vgpr_setup:
  about: Time to set up a new wave's vector registers.
  at: [6.1.7 VGPR Writes]
  formula: 4 * SPI_VWC_CSC_WR / wave.launched
  cdna4: (SPI_VWC0_VDATA_VALID_WR + SPI_VWC1_VDATA_VALID_WR) / wave.launched
  unit: cycles/wave

spi.sgpr_setup:
  about: Time to set up a new wave's scalar registers.
  at: [6.1.8 SGPR Writes]
  formula: SPI_SWC_CSC_WR / wave.launched
  unit: cycles/wave

spi.busy_cycles:
  about: "The busy cycles of all workgroup managers: the base of their stall rates."
  formula: GRBM_SPI_BUSY / num_xcd * se_per_gpu
  unit: cycles

spi.unplaced:
  about: Share of cycles in which the manager itself held a workgroup back.
  at: [6.2.0 Not-scheduled Rate (Workgroup Manager)]
  formula: 100 * SPI_RA_REQ_NO_ALLOC_CSN / spi.busy_cycles
  unit: "%"

spi.unplaced_pipe:
  about: Share of cycles in which a scheduler pipe held a workgroup back.
  at: [6.2.1 Not-scheduled Rate (Scheduler-Pipe)]
  formula: 100 * SPI_RA_REQ_NO_ALLOC / spi.busy_cycles
  unit: "%"

spi.pipe_full:
  about: Share of cycles in which a pipe's queue was full.
  at: [6.2.11 Scheduler-Pipe FIFO Full Rate]
  formula: 100 * sum(SPI_CS0_CRAWLER_STALL, SPI_CS1_CRAWLER_STALL, SPI_CS2_CRAWLER_STALL,
    SPI_CS3_CRAWLER_STALL) / spi.busy_cycles
  unit: "%"
  only: [cdna4]

spi.resource_stall:
  about: Share of cycles in which no compute unit had room. The rows below say for what.
  at: [6.2.2 Scheduler-Pipe Stall Rate]
  formula: 100 * SPI_RA_RES_STALL_CSN / spi.busy_cycles
  unit: "%"

spi.short_of_scratch:
  about: Share of cycles in which a workgroup waited for scratch memory.
  at: [6.2.3 Scratch Stall Rate]
  formula: 100 * SPI_RA_TMP_STALL_CSN / spi.busy_cycles
  unit: "%"
  better: lower

spi.short_of_wave_slots:
  about: How often a workgroup could not be placed for want of a wave slot.
  at: [6.2.4 Insufficient SIMD Waveslots]
  formula: 100 * SPI_RA_WAVE_SIMD_FULL_CSN / gpu.cu_cycles
  unit: "%"

spi.short_of_vgprs:
  about: How often a workgroup could not be placed for want of vector registers.
  at: [6.2.5 Insufficient SIMD VGPRs]
  formula: 100 * SPI_RA_VGPR_SIMD_FULL_CSN / gpu.cu_cycles
  unit: "%"

spi.short_of_sgprs:
  about: How often a workgroup could not be placed for want of scalar registers.
  at: [6.2.6 Insufficient SIMD SGPRs]
  formula: 100 * SPI_RA_SGPR_SIMD_FULL_CSN / gpu.cu_cycles
  unit: "%"

spi.short_of_lds:
  about: How often a workgroup could not be placed for want of LDS.
  at: [6.2.7 Insufficient CU LDS]
  formula: 400 * SPI_RA_LDS_CU_FULL_CSN / gpu.cu_cycles
  unit: "%"

spi.short_of_barriers:
  about: How often a workgroup could not be placed for want of a barrier.
  at: [6.2.8 Insufficient CU Barriers]
  formula: 400 * SPI_RA_BAR_CU_FULL_CSN / gpu.cu_cycles
  unit: "%"

spi.short_of_workgroup_slots:
  about: How often a workgroup could not be placed for want of room under the workgroup limit.
  at: [6.2.9 Reached CU Workgroup Limit]
  formula: 400 * SPI_RA_TGLIM_CU_FULL_CSN / gpu.cu_cycles
  unit: "%"

spi.short_of_wave_quota:
  about: How often a workgroup could not be placed for want of room under the wave limit.
  at: [6.2.10 Reached CU Wavefront Limit]
  formula: 400 * SPI_RA_WVLIM_STALL_CSN / gpu.cu_cycles
  unit: "%"

gpu.compute_units:
  about: Compute units of the GPU or its partition.
  at: [3.1.11 Num CUs]
  formula: cu_per_gpu
  unit: CUs
