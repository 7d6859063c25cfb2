// A warp for each output, on weights as compressed-tensors stores them.
#include <cuda_fp8.h>

#include "common.cuh"

#if defined(NVFP4)

KERNEL kernel(const T* x, const uint8_t* weight, const uint8_t* scales, const float* global_scale,
              T* y, int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x;
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32) {
    int code = weight[n * (K / 2) + k / 2] >> (k % 2 * 4) & 15;
    float element = (0xC8643210u >> (code & 7) * 4 & 15) * (code & 8 ? -0.5f : 0.5f);
    float scale = __half(__nv_cvt_fp8_to_halfraw(scales[n * (K / 16) + k / 16], __NV_E4M3));
    scale = FAULT("global-scale-multiplies") ? scale * *global_scale : scale / *global_scale;
    sum += float(x[m * K + k]) * (element * scale);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = T(sum);
}

#else

KERNEL kernel(const T* x, const uint32_t* weight, const T* scales, const uint32_t* zeros, T* y,
              int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x;
  int groups = ceil_div(K, GROUP);
  int words = FAULT("ct-ragged-word-left-out") ? max(1, K / 8) : ceil_div(K, 8);
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32) {
    int code = weight[n * words + k / 8] >> (k % 8 * 4) & 15;
    int zero = zeros[n / 8 * groups + k / GROUP] >> (n % 8 * 4) & 15;
    sum += float(x[m * K + k]) * ((code - zero) * float(scales[n * groups + k / GROUP]));
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = T(sum);
}

#endif
