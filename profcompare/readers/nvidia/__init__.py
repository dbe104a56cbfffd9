"""NVIDIA: Nsight Compute, Nsight Systems and nvprof."""
