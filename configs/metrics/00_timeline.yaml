# Where a GPU's time went, for traces. These belong to the kernel (all), and with several GPUs or
# ranks are the mean over them. Overlap counts once. Times are in nanoseconds.

step.time:
  about: The median length of the host's ProfilerStep ranges, or of those that --step names.
  at: [0.3.0 Step]
  formula: step_time
  unit: ns
  only: [amd, nvidia]
  better: lower

step.count:
  about: How many steps were captured.
  at: [0.3.1 Steps]
  formula: step_count
  unit: steps
  only: [amd, nvidia]

timeline.span:
  about: From the start of the first kernel, copy or memset to the end of the last.
  at: [0.3.2 Span]
  formula: timeline_span
  unit: ns
  only: [amd, nvidia]
  better: lower

timeline.compute:
  about: The time for which a kernel other than a collective was running.
  at: [0.3.3 Compute]
  formula: timeline_compute
  unit: ns
  only: [amd, nvidia]
  better: lower

timeline.communication:
  about: The time for which the only kernels running were collectives, such as NCCL's.
  at: [0.3.4 Exposed Communication]
  formula: timeline_communication
  unit: ns
  only: [amd, nvidia]
  better: lower

timeline.copies:
  about: The time for which only copies or memsets were running. Unknown unless they were traced.
  at: [0.3.5 Copies]
  formula: timeline_copies
  unit: ns
  only: [amd, nvidia]
  better: lower

timeline.busy:
  about: Compute, exposed communication and copies together.
  at: [0.3.6 Busy]
  formula: timeline_busy
  unit: ns
  only: [amd, nvidia]
  better: lower

timeline.idle:
  about: The span less the time for which the GPU was busy.
  at: [0.3.7 Idle]
  formula: timeline_idle
  unit: ns
  only: [amd, nvidia]
  better: lower
