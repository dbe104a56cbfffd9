// Five kernels, each with one well-known performance fault that -DFAULTY=1 switches on.
// Profiles of the two builds show whether profcompare names the right causes.

#include <cstdio>

#ifndef FAULTY
#define FAULTY 0
#endif

constexpr int N = 1 << 24, BLOCK = 256;

__device__ int item() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Fault: neighbouring threads read 32 words apart.
__global__ void gather(const float* in, float* out, int stride) {
  out[item()] = in[(size_t(item()) * stride) % N];
}

// Fault: all threads of a warp use one bank of shared memory.
__global__ void banks(const float* in, float* out, int pitch) {
  __shared__ float tile[32 * 33];
  for (int i = threadIdx.x; i < 32 * 33; i += BLOCK) tile[i] = in[i];
  __syncthreads();
  float sum = 0;
  for (int column = 0; column < 32; ++column) sum += tile[threadIdx.x % 32 * pitch + column];
  out[item()] = sum;
}

// Fault: odd and even threads take different branches.
__global__ void branches(const float* in, float* out, int group) {
  float x = in[item()];
  if (threadIdx.x / group % 2) for (int i = 0; i < 64; ++i) x = __sinf(x) + 1;
  else for (int i = 0; i < 64; ++i) x = __expf(-x) * 2;
  out[item()] = x;
}

// Fault: an index known only at run time moves the array from registers to local memory.
__global__ void spills(const float* in, float* out, int shift) {
  float window[16];
  for (int i = 0; i < 16; ++i) window[i] = in[item()] * i;
  float sum = 0;
  for (int i = 0; i < 16; ++i) sum += window[FAULTY ? (i + shift) % 16 : i] * i;
  out[item()] = sum;
}

// Fault: unused dynamic shared memory leaves room for few blocks.
__global__ void residents(const float* in, float* out) { out[item()] = in[item()] + 1; }

int main() {
  float *in, *out;
  cudaMalloc(&in, N * sizeof(float));
  cudaMalloc(&out, N * sizeof(float));
  cudaMemset(in, 0, N * sizeof(float));
  gather<<<N / BLOCK, BLOCK>>>(in, out, FAULTY ? 32 : 1);
  banks<<<N / BLOCK, BLOCK>>>(in, out, FAULTY ? 32 : 33);
  branches<<<N / BLOCK, BLOCK>>>(in, out, FAULTY ? 1 : 32);
  spills<<<N / BLOCK, BLOCK>>>(in, out, 3);
  residents<<<N / BLOCK, BLOCK, FAULTY ? 48 * 1024 : 0>>>(in, out);
  cudaError_t status = cudaDeviceSynchronize();
  std::puts(cudaGetErrorString(status));
  return status != cudaSuccess;
}
