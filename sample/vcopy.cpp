// Copies a vector twice: with a bounds check, and without one.
//
//   vcopy N BLOCK DEVICE

#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef __NVCC__  // the two runtimes differ only in their prefix
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#else
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#endif

__global__ void vecCopy(const double* from, double* to, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i];
}

// Every launched work-item touches memory, so both buffers must cover the whole grid.
__global__ void vecCopy_nocheck(const double* from, double* to, int) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

static void require(GPU(Error_t) status) {
  if (status == GPU(Success)) return;
  std::fprintf(stderr, "vcopy: %s\n", GPU(GetErrorString)(status));
  std::exit(1);
}

static int argument(const char* text, const char* name, long low, long high) {
  char* end;
  long value = std::strtol(text, &end, 10);
  if (end != text && *end == '\0' && low <= value && value <= high) return value;
  std::fprintf(stderr, "vcopy: %s must be a whole number from %ld to %ld\n", name, low, high);
  std::exit(2);
}

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fprintf(stderr, "usage: vcopy N BLOCK DEVICE\n");
    return 2;
  }
  const int n = argument(argv[1], "N", 1, 1 << 30);  // leaves room to round up within an int
  const int block = argument(argv[2], "BLOCK", 1, 1024);
  require(GPU(SetDevice)(argument(argv[3], "DEVICE", 0, 1023)));

  const int blocks = (n + block - 1) / block;
  const size_t padded = size_t(blocks) * block, bytes = padded * sizeof(double);
  std::vector<double> source(padded), copy(padded);
  for (int i = 0; i < n; ++i) source[i] = i + 1.0;

  double *from, *to;
  require(GPU(Malloc)(&from, bytes));
  require(GPU(Malloc)(&to, bytes));
  require(GPU(Memcpy)(from, source.data(), bytes, GPU(MemcpyHostToDevice)));

  for (bool checked : {true, false}) {
    copy.assign(padded, 0.0);
    require(GPU(Memcpy)(to, copy.data(), bytes, GPU(MemcpyHostToDevice)));
    if (checked) vecCopy<<<blocks, block>>>(from, to, n);
    else vecCopy_nocheck<<<blocks, block>>>(from, to, n);
    require(GPU(GetLastError)());
    require(GPU(Memcpy)(copy.data(), to, bytes, GPU(MemcpyDeviceToHost)));
    std::printf("%s: %s\n", checked ? "vecCopy" : "vecCopy_nocheck", copy == source ? "ok" : "WRONG");
    if (copy != source) return 1;
  }
  require(GPU(Free)(from));
  require(GPU(Free)(to));
}
