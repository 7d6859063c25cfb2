// MLX affine, with the scale and bias factored out of each pack of 8 codes. A warp owns two
// columns. Whole tiles and steps take a path that checks no bounds.
#include "common.cuh"

constexpr int WARPS = 2, COLUMNS = 2, PACK = 8, FAST_STEP = 2 * 32 * PACK;

struct Operands {
  const T* x;
  const uint8_t* weight;
  const T *scales, *biases;
  int K;
};

template <bool FAST>
__device__ float pack_sum(const Operands& in, size_t n, int k) {
  size_t element = n * in.K + k;
  float scale = in.scales[element / GROUP], bias = in.biases[element / GROUP];
  if (FAULT("zero-scale-skips-bias") && scale == 0) return 0;
  if (FAULT("byte-offset-overflow")) element = unsigned(element * BITS) / BITS;
  uint64_t codes = 0;
#pragma unroll
  for (int i = 0; i < BITS; i++) codes |= uint64_t(in.weight[element / PACK * BITS + i]) << (8 * i);
  if (FAULT("pack-in-32-bits") && !FAST) codes = uint32_t(codes);
  float products = 0, activations = 0;
#pragma unroll
  for (int i = 0; i < PACK; i++) {
    float activation = in.x[k + i];
    products += activation * int(codes >> (i * BITS) & ((1 << BITS) - 1));
    activations += activation;
    if (FAULT("activation-sum-narrow") && FAST) activations = round_to_type(activations);
  }
  return scale * products + bias * activations;
}

KERNEL kernel(const T* x, const uint8_t* weight, const T* scales, const T* biases, T* y, int M,
              int K, int N) {
  int lane = threadIdx.x, m = blockIdx.y, first = (blockIdx.x * WARPS + threadIdx.y) * COLUMNS;
  Operands in{x + m * K, weight, scales, biases, K};
  bool fast = N % 8 == 0 && K % (FAULT("fast-gate-too-wide") ? FAST_STEP / 2 : FAST_STEP) == 0;
#pragma unroll 1
  for (int n = first; n < min(first + COLUMNS, N); n++) {
    float sum = 0;
    if (fast) {
#pragma unroll 1
      for (int k = 0; k < K; k += FAST_STEP) {
        sum += pack_sum<true>(in, n, k + lane * 2 * PACK);
        sum += pack_sum<true>(in, n, k + lane * 2 * PACK + PACK);
      }
    } else {
#pragma unroll 1
      for (int k = lane * PACK; k < K; k += 32 * PACK) sum += pack_sum<false>(in, n, k);
    }
    sum = warp_sum(sum);
    if (lane == 0) y[m * N + n] = sum;
  }
}
