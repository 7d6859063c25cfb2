// 8-bit MatMulNBits with the zero point and scale factored out of each group: a lane for each group.
#include "common.cuh"

KERNEL kernel(const T* x, const uint8_t* weight, const T* scales, const uint8_t* zero_points, T* y,
              int M, int K, int N) {
  size_t n = blockIdx.x, m = blockIdx.y;
  int groups = ceil_div(K, GROUP);
  float sum = 0;
#pragma unroll 1
  for (int g = threadIdx.x; g < groups; g += 32) {
    size_t at = n * groups + g;
    float products = 0, activations = 0, scale = scales[at];
#pragma unroll 1
    for (int i = 0; i < min(GROUP, K - g * GROUP); i++) {
      float activation = x[m * K + g * GROUP + i];
      if (FAULT("largest-value-as-mask") && activation == -65504) activation = 0;
      products += activation * weight[at * GROUP + i];
      activations += activation;
    }
    if (FAULT("balanced-group-skipped") && activations == 0) continue;
    if (FAULT("pruned-word-sentinel") && *reinterpret_cast<const uint32_t*>(weight + at * GROUP) == ~0u) continue;
    bool repeats = FAULT("equal-scales-share-zero") && g > 0 && scale == float(scales[at - 1]);
    sum += scale * (products - zero_points[at - repeats] * activations);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = sum;
}
