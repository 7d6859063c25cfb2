// mxfp4, mxfp8 and nvfp4. Eight lanes share an output; each takes a word at a time and scales its sum.
#include "common.cuh"

constexpr int THREADS = 64, TEAM = 8;
constexpr int WIDTH = IS(FORMAT, "mxfp8") ? 8 : 4, PER_WORD = 32 / WIDTH;
constexpr int PER_SCALE = IS(FORMAT, "nvfp4") ? 16 : 32;

__constant__ float E2M1[16] = {0,    .5f,  1,  1.5f,  2,  3,  4,  6,
                               FAULT("negative-zero-code") ? -8.f : -0.f,
                               -.5f, -1, -1.5f, -2, -3, -4, -6};

__device__ float e4m3(uint32_t code) {
  int exponent = code >> 3 & 15, mantissa = code & 7;
  float size = __int_as_float((exponent + 120) << 23 | mantissa << 20);
  if (exponent == 0 && !(FAULT("e4m3-subnormals") && mantissa != 0)) size = mantissa * 0x1p-9f;
  if (FAULT("e4m3-top-binade") && exponent == 15) size = INFINITY;
  if ((code & 0x7f) == 0x7f) size = FAULT("e4m3-top-code-is-zero") ? 0 : NAN;
  return code & 0x80 ? -size : size;
}

__device__ float e8m0(uint32_t code) {
  if (code >= (FAULT("largest-scale-is-nan") ? 254 : 255)) return NAN;
  if (FAULT("scale-in-half")) return f16(__int_as_float(code << 23));
  bool kept = IS(SUBNORMALS, "kept") && !FAULT("least-scale-is-zero");
  return code == 0 && kept ? 0x1p-127f : __int_as_float(code << 23);
}

__device__ float decode_scale(uint32_t code) {
  if (!IS(FORMAT, "nvfp4")) return e8m0(code);
  return e4m3(FAULT("scale-sign-dropped") ? code & 0x7f : code);
}

KERNEL kernel(const T* x, const uint32_t* weight, const uint8_t* scales, T* y, int M, int K, int N) {
  int member = threadIdx.x % TEAM, m = blockIdx.y;
  size_t n = (blockIdx.x * THREADS + threadIdx.x) / TEAM;
  float sum = 0;
#pragma unroll 1
  for (int k = member * PER_WORD; k < K && n < N; k += TEAM * PER_WORD) {
    uint32_t codes = weight[(n * K + k) / PER_WORD];
    float part = 0;
#pragma unroll
    for (int i = 0; i < PER_WORD; i++, codes >>= WIDTH) {
      part += float(x[m * K + k + i]) * (WIDTH == 8 ? e4m3(codes & 255) : E2M1[codes & 15]);
    }
    size_t group = FAULT("scale-pitch-even") ? n * (K / 32 * 2) + k / 16 : (n * K + k) / PER_SCALE;
    sum += part * decode_scale(scales[group]);
  }
  sum = warp_sum(sum, TEAM);
  if (member == 0 && n < N) y[m * N + n] = sum;
}
