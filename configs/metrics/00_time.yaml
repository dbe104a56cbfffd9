# Kernel times and calls, for every profiler. Times are in nanoseconds.

dispatch.count:
  about: How many times the kernel was launched.
  at: [0.1.0 Count]
  formula: calls
  unit: calls
  only: [amd, nvidia]

time.total:
  about: GPU time of all its launches together.
  at: [0.1.1 Sum]
  formula: total_duration
  unit: ns
  only: [amd, nvidia]
  better: lower

time.mean:
  about: GPU time of an average launch.
  at: [0.1.2 Mean]
  formula: duration
  unit: ns
  only: [amd, nvidia]
  better: lower

time.median:
  about: GPU time of the middle launch, which outliers do not move.
  at: [0.1.3 Median]
  formula: median_duration
  unit: ns
  only: [amd, nvidia]
  better: lower

time.p95:
  about: GPU time that 95 of 100 launches stay within, which shows a slow minority.
  at: [0.1.4 95th Percentile]
  formula: p95_duration
  unit: ns
  only: [amd, nvidia]
  better: lower
