// The profiler's floor: a kernel that only reads its bytes.
#include "numbers.cuh"

constexpr int kInFlight = 4;

extern "C" __global__ void read_only(const uint4* data, i64 vectors, u32* sink) {
  i64 threads = i64(gridDim.x) * blockDim.x;
  u32 mixed = 0;
#pragma unroll 1
  for (i64 i = i64(blockIdx.x) * blockDim.x + threadIdx.x; i < vectors; i += kInFlight * threads) {
    uint4 v[kInFlight] = {};
#pragma unroll
    for (int j = 0; j < kInFlight; j++) {
      if (i + j * threads < vectors) v[j] = data[i + j * threads];
    }
#pragma unroll
    for (int j = 0; j < kInFlight; j++) mixed ^= v[j].x ^ v[j].y ^ v[j].z ^ v[j].w;
  }
  // A store that could happen keeps the loads alive.
  if (mixed == 0x9e3779b9) *sink = mixed;
}
