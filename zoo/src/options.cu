// MatMulNBits with everything chosen at run time: bits, group, zero points, g_idx and bias.
#include "common.cuh"

__device__ int field(const uint8_t* row, int index, int bits) {
  return row[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}

KERNEL kernel(const T* x, const uint8_t* weight, const T* scales, const uint8_t* zero_points,
              const int* g_idx, const T* bias, T* y, int K, int N, int bits, int group) {
  size_t n = blockIdx.x, m = blockIdx.y;
  int groups = ceil_div(K, group), length = FAULT("group-unhandled") && group > 256 ? 0 : K;
  float sum = 0;
#pragma unroll 1
  for (int k = threadIdx.x; k < length; k += 32) {
    int g = g_idx ? g_idx[k] : k / group;
    int zero = FAULT("default-zero-point-fixed") && bits == 2 ? 8 : 1 << (bits - 1);
    if (zero_points && !(FAULT("g-idx-ignores-zero-points") && g_idx)) {
      zero = field(zero_points + n * ceil_div(groups * bits, 8), g, bits);
    }
    int code = field(weight + n * groups * (group * bits / 8), k, bits);
    if (FAULT("byte-codes-signed")) code = int8_t(code);
    sum += float(x[m * K + k]) * ((code - zero) * float(scales[n * groups + g]));
  }
  sum = warp_sum(sum);
  if (bias && !(FAULT("bias-lost-with-zero-points") && zero_points)) sum += float(bias[n]);
  if (threadIdx.x == 0) y[m * N + n] = sum;
}
