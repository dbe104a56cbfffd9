# NVIDIA's words for AMD's, in which the catalogue and the reports are written. Whole words are
# replaced, the longest first. One with a small first letter is also replaced with a capital.
LDS Allocation: Shared memory per block
LDS Bank Conflicts/Access: Bank conflicts per access
LDS: shared memory
VGPRs: registers
VGPR: registers
vector registers: registers
MFMA Utilization: Tensor Core Utilization
MFMA: tensor core
matrix cores: tensor cores
matrix (tensor) cores: tensor cores
matrix instructions: tensor core instructions
matrix instruction: tensor core instruction
matrix: tensor core
VALU Active Threads: Active threads per warp
VALU: CUDA core
vector units: CUDA cores
vL1D: L1
VL1: L1
VL1_L2: L1-L2
Vector L1: L1
L2-Fabric: DRAM
L2 to Fabric: L2 to DRAM
HBM: DRAM
CU: SM
CUs: SMs
SIMD Utilization: SM Utilization
compute unit (SM): SM
compute unit: SM
compute units: SMs
wavefront: warp
wave: warp
waves: warps
Waves (warps): Warps
Workgroup Manager: SM
workgroup: block
workgroups: blocks
work-item: thread
work-items: threads
Work-items (threads): Threads
active lanes: active threads
Engine clock: SM clock
