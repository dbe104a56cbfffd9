"""Synthetic logs in the layouts that NVIDIA's profilers print, with round numbers."""

from pathlib import Path

SUMMARY = ["Time (%)", "Total Time (ns)", "Instances", "Avg (ns)", "Name"]
TRACE = ["Start (ns)", "Duration (ns)", "GrdX", "GrdY", "GrdZ", "BlkX", "BlkY", "BlkZ", "Reg/Trd"]
TRACE += ["Bytes (MB)", "Name"]

NVPROF_SUMMARY = """\
==77== NVPROF is profiling process 77, command: ./synthetic
==77== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   75.00%  1.50000s      3000  500.00us  400.00us  1.2000ms  gemm(int, float*)
                   20.00%  400.00ms         2  200.00ms  200.00ms  200.00ms  [CUDA memcpy DtoH]
                    5.00%  100.00ms    200000     500ns     480ns  2.0000us  void scale<4>(float*)
      API calls:  100.00%  2.50000s         2  1.25000s  1.00000s  1.50000s  cudaMemcpy

==77== Unified Memory profiling result:
   Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name
      10  4.0000KB  4.0000KB  4.0000KB  40.00000KB  10.00000us  Host To Device
"""
NVPROF_OLD_SUMMARY = """\
==77== Profiling result:
Time(%)      Time     Calls       Avg       Min       Max  Name
 93.75%  1.50000s      3000  500.00us  400.00us  1.2000ms  gemm(int, float*)
  6.25%  100.00ms    200000     500ns     480ns  2.0000us  void scale<4>(float*)

==77== API calls:
Time(%)      Time     Calls       Avg       Min       Max  Name
100.00%  2.50000s         2  1.25000s  1.00000s  1.50000s  cudaMemcpy
"""
NVPROF_SUMMARY_CSV = """\
==77== Profiling result:
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,s,,ms,us,ms,
"GPU activities",75.000000,1.500000,3000,0.500000,400.000000,1.200000,"gemm(int, float*)"
"GPU activities",20.000000,0.400000,2,200.000000,200000.000000,200.000000,"[CUDA memcpy DtoH]"
"GPU activities",5.000000,0.100000,200000,0.000500,0.480000,0.002000,"void scale<4>(float*)"
"API calls",100.000000,2.500000,2,1250.000000,1000000.000000,1500.000000,"cudaMemcpy"
"""
NVPROF_TRACE = """\
==77== Profiling result:
   Start  Duration  Grid Size  Block Size  Regs*    SSMem*  DSMem*         Device  Name
100.00ms  10.000us          -           -      -         -       -  Tesla K80 (1)  [CUDA memset]
100.02ms  1.5000ms    (4 2 1)    (32 4 1)     20  4.0000KB     64B  Tesla K80 (1)  gemm(int) [11]
102.00ms     900ns    (4 2 1)    (32 4 1)     20  4.0000KB     64B  Tesla K80 (1)  gemm(int) [12]

Regs: synthetic.
"""
NVPROF_TRACE_CSV = """\
==77== Profiling result:
Start,Duration,Grid X,Grid Y,Grid Z,Block X,Block Y,Block Z,Registers Per Thread,Static SMem,\
Dynamic SMem,Device,Name,Correlation_ID
ms,us,,,,,,,,KB,B,,,
100.000000,10.000000,,,,,,,,,,Tesla K80 (1),[CUDA memset],10
100.020000,1500.000000,4,2,1,32,4,1,20,4.000000,64,Tesla K80 (1),gemm(int),11
102.000000,0.900000,4,2,1,32,4,1,20,4.000000,64,Tesla K80 (1),gemm(int),12
"""


def printed(header, rows, boxed=False):
    """A table as nsys prints it: numbers on the right, and the name on the left."""
    rows = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [*map(str.rjust, row[:-1], widths), row[-1].ljust(widths[-1])]
        lines.append(f"| {' | '.join(cells)} |" if boxed else f" {'  '.join(cells)}")
    if boxed:
        rule = f"+{'+'.join('-' * (width + 2) for width in widths)}+"
        return "\n".join([rule, lines[0], rule, *lines[1:], rule, "", ""])
    rule = f" {'  '.join('-' * width for width in widths)}"
    return "\n".join([lines[0], rule, *lines[1:], "", ""])


def nsys_stats(rows, boxed=False):
    """The kernels among reports that look like theirs."""
    ranges = printed([*SUMMARY[:-1], "Range"], [["100.0", 900, 1, "900.0", "step"]], boxed)
    mpi = printed([*SUMMARY[:-1], "Source", "Name"], [["100.0", 8, 1, "8.0", "x", "MPI_Init"]])
    copies = [["100.0", 70, 1, "70.0", "[CUDA memset]"]]
    copies = printed([*SUMMARY[:2], "Count", "Avg (ns)", "Operation"], copies, boxed)
    title = "[6/8] Executing 'cuda_gpu_kern_sum' stats report\n\n"
    return ranges + mpi + title + printed(SUMMARY, rows, boxed) + copies


def ncu_launch(line, *metrics):
    """As versions before 2022.4 print it, with no header."""
    rule = f"    {'-' * 40} {'-' * 15} {'-' * 20}\n"
    rows = "".join(f"    {label:<40} {unit:>15} {value:>20}\n" for label, unit, value in metrics)
    return f"  {line}\n    Section: Synthetic\n{rule}{rows}{rule}\n"


def saved(text, name="run.log"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8", newline="")
    return name
