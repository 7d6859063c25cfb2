// wgmma on E4M3 codes. Each 128 terms are summed by the tensor cores, in their 14 bits, and then
// scaled and added in fp32.
#include "common.cuh"

KERNEL __launch_bounds__(128) kernel(const uint8_t* x, const float* x_scales, const uint8_t* w,
                                     const float* scales, T* y, int M, int K, int N) {
  __shared__ alignas(128) uint8_t tile[8][8][16];
  int thread = threadIdx.x, lane = thread % 32, groups = ceil_div(K, 128);
  int n = blockIdx.x * 64 + thread / 32 * 16 + lane / 4, first_row = blockIdx.y * 8;
  float totals[4] = {}, sums[4] = {};

  for (int group = 0; group < groups; group++) {
    for (int row = 0, k = group * 128 + thread; row < 8; row++) {
      int m = first_row + row;
      tile[thread / 16][row][thread % 16] = m < M && k < K ? x[size_t(m) * K + k] : 0;
    }
    unsigned a[16] = {};
#pragma unroll
    for (int i = 0; i < 16; i++) {
      int row = n + i % 2 * 8, k = group * 128 + i / 2 * 16 + lane % 4 * 4;
      if (row < N && k < K) a[i] = *reinterpret_cast<const unsigned*>(w + size_t(row) * K + k);
    }
    asm volatile("fence.proxy.async.shared::cta; bar.sync 0; wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < 4; i++) {
      uint64_t b = (__cvta_generic_to_shared(tile[2 * i]) & 0x3ffff) >> 4 | 128 >> 4 << 16;
      asm volatile(
          "{ .reg .pred adds; setp.ne.b32 adds, %9, 0;"
          " wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, adds, 1, 1; }"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(a[4 * i]), "r"(a[4 * i + 1]), "r"(a[4 * i + 2]), "r"(a[4 * i + 3]), "l"(b),
            "r"(int(i > 0 || FAULT("group-sums-carried-over")))
          : "memory");
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])::"memory");
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int m = min(first_row + lane % 4 * 2 + i % 2, M - 1), column = min(n + i / 2 * 8, N - 1);
      totals[i] += sums[i] * x_scales[m * groups + group] * scales[size_t(column) * groups + group];
    }
  }

#pragma unroll
  for (int i = 0; i < 4; i++) {
    int m = first_row + lane % 4 * 2 + i % 2, column = n + i / 2 * 8;
    if (m < M && column < N) y[size_t(m) * N + column] = T(totals[i]);
  }
}
