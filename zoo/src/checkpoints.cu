// A warp for each output, on weights as GPTQ, AWQ, fp8, int8, NF4 and GGUF files store them.
// Each format is one function that forms a weight in fp32.
#include <cuda_fp8.h>

#include "common.cuh"

// Each lane takes every 32nd term. `weight_at` gets n and k.
template <typename Reader>
__device__ void multiply(const T* x, T* y, int K, int N, Reader weight_at) {
  size_t m = blockIdx.y, n = blockIdx.x;
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32) sum += float(x[m * K + k]) * weight_at(n, size_t(k));
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[m * N + n] = T(sum);
}

#if defined(GPTQ)

// Code `index` of a stream whose words lie `stride` apart.
__device__ inline int code_at(const uint32_t* words, size_t stride, size_t index) {
  size_t word = index * BITS / 32;
  int shift = index * BITS % 32;
  uint32_t code = words[word * stride] >> shift;
  if (shift + BITS > 32 && !FAULT("gptq-code-cut-at-word")) {
    code |= words[(word + 1) * stride] << (32 - shift);
  }
  return code & ((1 << BITS) - 1);
}

KERNEL kernel(const T* x, const uint32_t* weight, const T* scales, const uint32_t* zeros,
              const int* g_idx, T* y, int K, int N) {
  multiply(x, y, K, N, [=](size_t n, size_t k) {
    size_t group = g_idx ? g_idx[k] : k / GROUP;
    size_t zero_group = FAULT("gptq-zeros-in-order") ? k / GROUP : group;
    // All ones wrap to zero here, as in some of AutoGPTQ's kernels.
    int zero = (code_at(zeros + zero_group * (N / 8 * BITS / 4), 1, n) + 1) & ((1 << BITS) - 1);
    size_t stride = FAULT("gptq-stride-in-15-bits") ? N & 0x7fff : N;
    return (code_at(weight + n, stride, k) - zero) * float(scales[group * N + n]);
  });
}

#elif defined(AWQ)

KERNEL kernel(const T* x, const uint32_t* weight, const T* scales, const uint32_t* zeros, T* y,
              int K, int N) {
  multiply(x, y, K, N, [=](size_t n, size_t k) {
    int shift = n % 2 * 16 + n % 8 / 2 * 4;
    int zero_shift = FAULT("awq-zeros-not-interleaved") ? n % 8 * 4 : shift;
    int code = weight[k * (N / 8) + n / 8] >> shift & 15;
    int zero = zeros[k / GROUP * (N / 8) + n / 8] >> zero_shift & 15;
    return (code - zero) * float(scales[k / GROUP * N + n]);
  });
}

#elif defined(GROUP_ROWS)

KERNEL kernel(const T* x, const uint8_t* weight, const T* scales, T* y, int K, int N) {
  int groups = FAULT("fp8-scale-pitch-rounded-down") ? max(1, K / GROUP) : ceil_div(K, GROUP);
  multiply(x, y, K, N, [=](size_t n, size_t k) {
    uint8_t code = weight[n * K + k];
    float element = int8_t(code);
    if (IS(FORMAT, "fp8")) element = __half(__nv_cvt_fp8_to_halfraw(code, __NV_E4M3));
    if (FAULT("int8-least-code-clamped")) element = fmaxf(element, -127);
    return element * float(scales[n / GROUP_ROWS * groups + k / GROUP]);
  });
}

#elif defined(NESTED)

KERNEL kernel(const T* x, const uint8_t* weight, const float* quant_map, const void* scales,
              const float* nested_map, const float* nested_absmax, const float* nested_offset,
              T* y, int K, int N) {
  multiply(x, y, K, N, [=](size_t n, size_t k) {
    size_t flat = n * K + k;
    size_t block = FAULT("nf4-blocks-by-row") ? n * (K / GROUP) + k / GROUP : flat / GROUP;
    int code = weight[flat / 2] >> (flat % 2 ? 0 : 4) & 15;
    if (!NESTED) return quant_map[code] * static_cast<const float*>(scales)[block];
    size_t outer = FAULT("nf4-nested-by-row") ? n * K / GROUP / 256 : block / 256;
    float step = nested_map[static_cast<const uint8_t*>(scales)[block]];
    return quant_map[code] * (step * nested_absmax[outer] + *nested_offset);
  });
}

#else

struct Q4_0 {
  __half scale;
  uint8_t codes[16];
};

KERNEL kernel(const T* x, const Q4_0* weight, T* y, int K, int N) {
  multiply(x, y, K, N, [=](size_t n, size_t k) {
    const Q4_0& block = weight[n * (K / 32) + k / 32];
    float scale = block.scale;
    if (FAULT("q4-0-scale-unsigned")) scale = fabsf(scale);
    return ((block.codes[k % 16] >> (k % 32 / 16 * 4) & 15) - 8) * scale;
  });
}

#endif
