// Dense, with K cut into one part for each blockIdx.z. The parts are added
// by the block that draws the last ticket, by atomics on y, or by a second launch.
#include "common.cuh"

__device__ float part_sum(const T* x, const T* weight, int K) {
  int length = ceil_div(K, gridDim.z), from = blockIdx.z * length, to = min(K, from + length);
  if (FAULT("split-remainder-lost")) from = blockIdx.z * (K / gridDim.z), to = from + K / gridDim.z;
  if (FAULT("split-seam")) to = min(K, from + ceil_div(length, 32) * 32);
  x += blockIdx.y * (FAULT("x-rows-a-part-apart") ? length : K);
  weight += size_t(blockIdx.x) * K;
  float sum = 0;
#pragma unroll 1
  for (int k = from + threadIdx.x; k < to; k += 32) sum += float(x[k]) * float(weight[k]);
  return warp_sum(sum);
}

#if defined(BY_TICKET)
KERNEL kernel(const T* x, const T* weight, float* partial, unsigned* tickets, T* y, int K, int N) {
  float sum = part_sum(x, weight, K);
  if (threadIdx.x != 0) return;
  size_t output = blockIdx.y * N + blockIdx.x;
  if (gridDim.z > 1) {
    volatile float* parts = partial + output * gridDim.z;
    parts[blockIdx.z] = FAULT("parts-stored-narrow") ? round_to_type(sum) : sum;
    if (!FAULT("fence-missing")) __threadfence();
    unsigned* ticket = tickets + (FAULT("ticket-shared-by-rows") ? blockIdx.x : output);
    if (atomicAdd(ticket, 1) != gridDim.z - 1) return;
    __threadfence();
    if (!FAULT("ticket-not-reset")) *ticket = 0;
    sum = 0;
#pragma unroll 1
    for (int part = 0; part < gridDim.z; part++) sum += parts[part];
  }
  y[output] = sum;
}
#elif defined(BY_ATOMICS)
// An fp32 atomic on global memory flushes subnormals.
KERNEL kernel(const float* x, const float* weight, float* y, int K, int N) {
  float sum = part_sum(x, weight, K);
  if (threadIdx.x != 0) return;
  float* output = y + blockIdx.y * N + blockIdx.x;
  bool stores = FAULT("first-part-clears") ? blockIdx.z == 0 : gridDim.z == 1;
  if (stores) *output = sum;
  else atomicAdd(output, sum);
}
#else
KERNEL whole(const T* x, const T* weight, T* y, int K, int N) {
  float sum = part_sum(x, weight, K);
  if (threadIdx.x == 0) y[blockIdx.y * N + blockIdx.x] = sum;
}

KERNEL split(const T* x, const T* weight, float* partial, int K, int N) {
  float sum = part_sum(x, weight, K);
  if (threadIdx.x == 0) partial[(blockIdx.z * gridDim.y + blockIdx.y) * N + blockIdx.x] = sum;
}

KERNEL reduce(const float* partial, T* y, int outputs, int parts) {
  int output = blockIdx.x * blockDim.x + threadIdx.x;
  if (output >= outputs) return;
  if (FAULT("too-many-parts")) parts = min(parts, 16);
  float sum = 0;
#pragma unroll 1
  for (int part = 0; part < parts; part++) sum += partial[part * outputs + output];
  y[output] = sum;
}
#endif
