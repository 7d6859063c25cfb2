// A warp for each output, in kernels that narrow or quantize x, or round products, as their
// contracts say.
#include <cuda_fp8.h>

#include "common.cuh"

#if defined(X_GROUP)

// LARGEST is the largest code: 127 for int8 with fp16 scales, or 448 for E4M3.
__device__ inline float to_code(float quotient) {
  if (FAULT("quantizer-truncates")) return truncf(quotient);
  if (LARGEST == 127) return fminf(fmaxf(rintf(quotient), -127), 127);
  return __half(__nv_cvt_fp8_to_halfraw(__nv_cvt_float_to_fp8(quotient, __NV_SATFINITE, __NV_E4M3),
                                        __NV_E4M3));
}

__device__ inline float scale_of(float largest) {
  float scale = largest / LARGEST;
#if defined(POWER_OF_TWO)
  int exponent;
  float fraction = frexpf(scale, &exponent);
  if (fraction == 0.5f) exponent--;
  if (FAULT("power-of-two-too-small")) exponent -= 2;
  scale = ldexpf(1, max(exponent, -127));
#endif
  return scale;
}

// Each lane quantizes whole groups.
KERNEL kernel(const T* x, const T* weight, T* y, int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x;
  x += m * K;
  float sum = 0;
  for (int start = threadIdx.x * X_GROUP; start < K; start += 32 * X_GROUP) {
    int end = min(start + X_GROUP, K);
    float largest = 0;
    for (int k = start; k < end; k++) {
      largest = fmaxf(largest, FAULT("quantizer-signed-maximum") ? float(x[k]) : fabsf(x[k]));
    }
    float scale = scale_of(largest);
    if (scale == 0 && !FAULT("quantizer-divides-by-zero")) continue;
    if (FAULT("quantizer-hides-lost-term") && end == K && K > 2048) end--;
    float codes = 0;
    for (int k = start; k < end; k++) codes += to_code(float(x[k]) / scale) * float(weight[n * K + k]);
    sum += codes * (LARGEST == 127 ? float(f16(scale)) : scale);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = T(sum);
}

#else

__device__ inline float without_bits(float value, int count) {
  // The last bits may be all that tells a NaN from an Inf.
  return isnan(value) ? value : __uint_as_float(__float_as_uint(value) >> count << count);
}

__device__ inline float term(T x, T w) {
#if defined(TF32)
  return without_bits(x, FAULT("tf32-is-bf16") ? 16 : 13) * without_bits(w, 13);
#elif defined(BF16)
  return (FAULT("narrowing-truncates") ? without_bits(x, 16) : float(bf16(x))) * w;
#else
  float product = float(x) * float(w);
  return FAULT("products-in-bf16") ? float(bf16(product)) : round_to_type(product);
#endif
}

KERNEL kernel(const T* x, const T* weight, T* y, int K, int N) {
  size_t m = blockIdx.y, n = blockIdx.x;
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32) {
    sum += term(x[m * K + k], weight[n * K + k]);
    if (FAULT("sums-rounded-like-products")) sum = round_to_type(sum);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = T(sum);
}

#endif
