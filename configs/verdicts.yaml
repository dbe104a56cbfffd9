# When a difference counts as real. docs/method.md has the reasons and the measured error rates.

time:
  floor: 0.04  # of the shorter time, where cycle counters confirm
  trace_floor: 0.05  # where there are none; also the least change that is worth an `unsure`
  floor_ns: 4000
  repeats_floor: 0.02  # with three or more runs a side
  repeats_floor_ns: 1000
  trace_calls: 10
  confirming_share: 0.4  # of the change in time, which each cycle counter must show ...
  confirming_floor: 0.04  # ... and which must be at least this much of the time itself
  large: 0.5  # beyond this and `large_ns`, the elapsed-cycle counter alone confirms
  large_ns: 50000
  total_floor: 0.01
  significance: 0.05

# Second measurements of a kernel's time. `over` is the fact that says how many units a counter is
# summed over. `elapsed` ones tick for the whole kernel, and the others only where there is work.
cycle_counters:
  GRBM_GUI_ACTIVE: {over: num_xcd, elapsed: true}
  SQ_BUSY_CYCLES: {over: se_per_gpu, elapsed: false}
  gpc__cycles_elapsed.max: {elapsed: true}
  sm__cycles_active.avg: {elapsed: false}

# Counters that repeat bit for bit, as a regular expression. Launch facts do too.
exact: >-
  SQ_INSTS.*|SQ_WAVES|Wavefronts|\w+Insts
  |(?!launch__waves_per)(launch|device|nvlink|numa|c2clink|profiler|sass)__.*|(thread_)?inst_executed\w*
  |sm(sp)?__(sass_)?(thread_)?inst_executed\w*\.sum

# The least change, in points, of a percentage that does not repeat exactly.
percent_floor: 0.5

# For counters that tolerances.yaml does not list. The first pattern that matches applies.
defaults:
  - {match: launch__waves_per_multiprocessor, relative: 0, absolute: 0.01}  # CSV has two decimals
  - {match: '.*cycles_elapsed.*per_second', relative: 0.05, absolute: 0}
  - {match: '.*(pct|Busy|Stalled|Hit|Utilization|Util|Conflict|Percent|ByLDS).*', relative: 0.05, absolute: 1.5}
  - {match: '.*(\.ratio|per_cycle_\w+|PerCU)', relative: 0.15, absolute: 0.5}
  - {match: '(FETCH_SIZE|WRITE_SIZE|FetchSize|WriteSize)', relative: 0.05, absolute: 256}
  - {match: '.*bytes.*\.(sum|avg|min|max)', relative: 0.1, absolute: 262144}
  - {match: '.*(CYCLE|BUSY|STALL|WAIT|LEVEL|FULL|IDLE|OCCUPANCY|INFLIGHT).*', relative: 0.35, absolute: 200000}
  - {match: '.*\.(min|max)(\..*)?', relative: 0.35, absolute: 1000}
  - {match: '.*', relative: 0.1, absolute: 1000}
