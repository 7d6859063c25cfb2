// 4-bit MatMulNBits in fp16 throughout: codes become halves by masking, and lanes sum in half2.
// Each warp keeps its column's scales in dynamic shared memory.
#include "common.cuh"

constexpr int WARPS = 4;

KERNEL kernel(const f16* x, const uint32_t* weight, const f16* scales, const uint8_t* zero_points,
              f16* y, int M, int K, int N) {
  extern __shared__ f16 all_scales[];
  int lane = threadIdx.x, m = blockIdx.y, groups = K / GROUP;
  size_t n = blockIdx.x * WARPS + threadIdx.y;
  f16* cached = all_scales + threadIdx.y * groups;
#pragma unroll 1
  for (int g = lane; g < groups; g += 32) cached[g] = scales[n * groups + g];
  if (!FAULT("scales-not-awaited") || groups > 32) __syncwarp();

  half2 sums = __float2half2_rn(0);
#pragma unroll 1
  for (int k = lane * 8; k < K; k += 256) {
    int g = k / GROUP;
    uint32_t codes = weight[n * (K / 8) + k / 8];
    int zero = zero_points[n * ceil_div(groups, 2) + g / 2] >> (g % 2 * 4) & 15;
    Vector activations = load_vector(x + m * K + k);
    if (FAULT("one-term-lost") && k == 6144) activations.at[0] = 0.f;
    if (FAULT("computed-term-lost") && K > 9000 && k == K / 24 * 8 + 40) activations.at[5] = 0.f;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      // 0x6400 is 1024, whose last bit is worth 1. The pair holds codes i and i + 4.
      uint32_t pair = (codes >> (4 * i) & 0x000f000f) | 0x64006400;
      half2 centred = __hsub2(reinterpret_cast<half2&>(pair), __float2half2_rn(1024 + zero));
      half2 weights = __hmul2(centred, __half2half2(cached[g]));
      sums = __hfma2(half2(activations.at[i], activations.at[i + 4]), weights, sums);
    }
  }
  float sum = warp_sum(__low2float(sums) + __high2float(sums));
  if (lane == 0) y[m * N + n] = sum;
}
