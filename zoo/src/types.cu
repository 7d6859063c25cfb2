// A warp for each output, where x, the scales and y have types of their own, x arrives quantized,
// or an expert is absent.
#include <cuda_fp8.h>

#include "common.cuh"

#if defined(X_GROUP)

// x and the weights have the same kind of code, and X_GROUP is a multiple of GROUP.
__device__ inline float decode(uint8_t code) {
  if (IS(FORMAT, "fp8")) return __half(__nv_cvt_fp8_to_halfraw(code, __NV_E4M3));
  return int8_t(code);
}

KERNEL kernel(const uint8_t* x, const float* x_scales, const uint8_t* weight, const float* scales,
              T* y, int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x;
  int x_groups = FAULT("x-scale-pitch-rounded-down") ? max(1, K / X_GROUP) : ceil_div(K, X_GROUP);
  float sum = 0;
  for (int start = threadIdx.x * GROUP; start < K; start += 32 * GROUP) {
    float codes = 0;
    for (int k = start; k < min(start + GROUP, K); k++) {
      float code = decode(x[m * K + k]);
      if (FAULT("x-least-code-clamped")) code = fmaxf(code, -127);
      codes += code * decode(weight[n * K + k]);
      if (FAULT("pair-sum-in-16-bits") && k % 2 == 1) {
        float pair = code * decode(weight[n * K + k]) + decode(x[m * K + k - 1]) * decode(weight[n * K + k - 1]);
        codes += int16_t(int(pair)) - pair;
      }
    }
    float x_scale = x_scales[(FAULT("x-scale-of-first-row") ? 0 : m) * x_groups + start / X_GROUP];
    if (FAULT("x-scale-in-bf16")) x_scale = bf16(x_scale);
    sum += codes * (x_scale * scales[n * ceil_div(K, GROUP) + start / GROUP]);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = T(sum);
}

#elif defined(ABSENT)

KERNEL kernel(const T* x, const T* weight, const int* experts, const T* bias, T* y, int K, int N) {
  size_t row = size_t(blockIdx.z) * gridDim.y + blockIdx.y, n = blockIdx.x;
  int expert = experts[blockIdx.z];
  if (FAULT("absent-expert-as-first")) expert = max(expert, 0);
  if (expert < 0) {
    bool clears = IS(ABSENT, "zero") ? !FAULT("absent-output-unwritten") : FAULT("absent-output-cleared");
    if (clears && threadIdx.x == 0) y[row * N + n] = FAULT("absent-output-has-bias") ? bias[n] : T(0);
    return;
  }
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32) {
    sum += float(x[row * K + k]) * float(weight[(size_t(expert) * N + n) * K + k]);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[row * N + n] = T(sum + float(bias[n]));
}

#elif defined(WIDE_SCALES)

KERNEL kernel(const T* x, const int8_t* weight, const float* scales, T* y, int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x;
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32) {
    float scale = scales[n * ceil_div(K, GROUP) + k / GROUP];
    if (FAULT("wide-scale-narrowed")) scale = round_to_type(scale);
    sum += float(x[m * K + k]) * (weight[n * K + k] * scale);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = T(sum);
}

#else

KERNEL kernel(const float* x, const T* weight, const T* bias, float* y, int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x;
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32) {
    float value = x[m * K + k];
    sum += (FAULT("wide-x-narrowed") ? round_to_type(value) : value) * float(weight[n * K + k]);
  }
  sum = warp_sum(sum) + float(bias[n]);
  if (threadIdx.x == 0) y[m * N + n] = FAULT("wide-y-narrowed") ? round_to_type(sum) : sum;
}

#endif
