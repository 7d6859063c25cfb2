// Matrix-vector products in the styles that inference engines use.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <stdint.h>

template <typename T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int distance = 16; distance > 0; distance >>= 1) {
    value += __shfl_xor_sync(0xffffffffu, value, distance);
  }
  return value;
}

// launch rows_per_warp 10 32,4 0 f16*19240 f16*520 out*74 i32=37 i32=520
extern "C" __global__ void rows_per_warp(const half* __restrict__ w, const half* __restrict__ x,
                                         half* y, int n, int k) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= n) return;
  const float4* w8 = reinterpret_cast<const float4*>(w + (size_t)row * k);
  float sum = 0.f;
  for (int i = threadIdx.x; i < k / 8; i += warpSize) {
    float4 a = __ldcs(w8 + i), b = __ldg(reinterpret_cast<const float4*>(x) + i);
    for (int j = 0; j < 4; j++) {
      float2 p = __half22float2(reinterpret_cast<half2*>(&a)[j]);
      float2 q = __half22float2(reinterpret_cast<half2*>(&b)[j]);
      sum += p.x * q.x + p.y * q.y;
    }
  }
  // The upper lanes go on to compute values that nobody uses.
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x == 0) y[row] = __float2half(sum);
}

// Only the first lanes of the second stage read a partial sum.
// launch two_stage_bf16 6 160 0 bf16*4212 bf16*702 out*12 i32=351
extern "C" __global__ void two_stage_bf16(const nv_bfloat162* w, const nv_bfloat162* x,
                                          nv_bfloat16* y, int pairs) {
  __shared__ float partial[32];
  nv_bfloat162 sum = __float2bfloat162_rn(0.f);
  for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
    sum = __hfma2(w[blockIdx.x * pairs + i], x[i], sum);
  }
  float total = warp_sum(__low2float(sum) + __high2float(sum));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = total;
  __syncthreads();
  if (threadIdx.x < 32) {
    total = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0.f);
    if (threadIdx.x == 0) y[blockIdx.x] = __float2bfloat16(total);
  }
}

template <int Table>
__device__ inline uint32_t lop3(uint32_t a, uint32_t b, uint32_t c) {
  uint32_t d;
  asm volatile("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(d) : "r"(a), "r"(b), "r"(c), "n"(Table));
  return d;
}

// Codes become halves by landing in the fraction of 1024.
// launch int4_magic 2 64 512 u8*16384 f16*256 f16*256 out*512
extern "C" __global__ void int4_magic(const uint32_t* codes, const half* scales, const half2* x,
                                      float* y) {
  extern __shared__ half2 staged[];
  for (int i = threadIdx.x; i < 128; i += blockDim.x) staged[i] = x[i];
  __syncthreads();
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int word = 0; word < 32; word++) {
    const uint32_t packed = codes[word * 128 + column];
    const half2 scale = __half2half2(scales[word / 16 * 128 + column]);
    half2 local = {};
    for (int i = 0; i < 4; i++) {
      uint32_t bits = lop3<(0xf0 & 0xcc) | 0xaa>(packed >> (4 * i), 0x000f000f, 0x64006400);
      half2 value = __hsub2(*reinterpret_cast<half2*>(&bits), __float2half2_rn(1032.f));
      local = __hfma2(__hmul2(value, scale), staged[word * 4 + i], local);
    }
    sum += __half2float(__hadd(local.x, local.y));
  }
  y[column] = sum;
}

struct NibbleBlock {
  uint16_t scale;
  uint8_t codes[16];
};

// Blocks of 18 bytes are aligned only to two.
// launch blocks_dp4a 8 32 0 u8*5760 u8*1280 out*32 i32=40
extern "C" __global__ void blocks_dp4a(const NibbleBlock* w, const int* x, float* y, int blocks) {
  float sum = 0;
  for (int b = threadIdx.x; b < blocks; b += 32) {
    const NibbleBlock& block = w[blockIdx.x * blocks + b];
    const uint16_t* halves = reinterpret_cast<const uint16_t*>(block.codes);
    int dot = 0;
    for (int i = 0; i < 4; i++) {
      const int word = halves[2 * i] | halves[2 * i + 1] << 16;
      dot = __dp4a((int)__vsubss4(word & 0x0f0f0f0f, 0x08080808), x[b * 8 + i], dot);
      dot = __dp4a((int)__vsub4(word >> 4 & 0x0f0f0f0f, 0x08080808), x[b * 8 + 4 + i], dot);
    }
    sum += __half2float(__ushort_as_half(block.scale & 0xb7ff)) * dot;
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__constant__ float kE2m1[16] = {0, .5f, 1, 1.5f, 2, 3, 4, 6, -0.f, -.5f, -1, -1.5f, -2, -3, -4, -6};
__device__ const int8_t kLevels[8] = {-120, -70, -31, -9, 8, 33, 72, 118};

// launch table_formats 3 32 0 u8*6144 u8*384 f32*128 out*1152
extern "C" __global__ void table_formats(const uchar4* codes, const uint8_t* scales, const float* x,
                                         float3* y) {
  const int row = blockIdx.x * 32 + threadIdx.x;
  float3 sum = make_float3(0, 0, 0);
  for (int i = 0; i < 16; i++) {
    const uchar4 c = codes[row * 16 + i];
    const uint8_t bytes[] = {c.x, c.y, c.z, c.w};
    const float scale = ldexpf(1.f, scales[row * 4 + i / 4] % 16 - 8);
    for (int j = 0; j < 8; j++) {
      const int code = bytes[j / 2] >> (j % 2 * 4) & 15;
      __nv_fp8_e4m3 small;
      small.__x = bytes[j / 2] & 0xf7;
      sum.x += kE2m1[code] * scale * x[i * 8 + j];
      sum.y += kLevels[code & 7] * x[i * 8 + j];
      sum.z += float(small) * float(__nv_fp8_e5m2(x[i * 8 + j]));
    }
  }
  y[row] = sum;
}

// The block that draws the last ticket adds the partial sums in order.
// launch split_k_ticket 2,5 64 0 f32*25600 f32*200 out*2560 out*8 out*512
extern "C" __global__ void split_k_ticket(const float* w, const float* x, volatile float* partial,
                                          unsigned* tickets, float* y) {
  __shared__ bool last;
  const int column = blockIdx.x * 64 + threadIdx.x;
  float sum = 0;
  for (int k = blockIdx.y * 40; k < blockIdx.y * 40 + 40; k++) sum += w[k * 128 + column] * x[k];
  partial[blockIdx.y * 128 + column] = sum;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) last = atomicInc(&tickets[blockIdx.x], gridDim.y - 1) == gridDim.y - 1;
  __syncthreads();
  if (!last) return;
  __threadfence();
  sum = 0;
  for (int part = 0; part < gridDim.y; part++) sum += partial[part * 128 + column];
  y[column] = sum;
}

// Small whole numbers add up exactly in any order.
// launch split_k_atomics 4 32 0 whole-f32*2048 out*128 out*128 out*64 out*256 out*128
extern "C" __global__ void split_k_atomics(const float* w, float* f, half2* h, nv_bfloat16* b,
                                           double* d, float* greatest) {
  float sum = 0;
  for (int k = 0; k < 16; k++) sum += w[(blockIdx.x * 16 + k) * 32 + threadIdx.x];
  atomicAdd(f + threadIdx.x, sum);
  atomicAdd(h + threadIdx.x, __floats2half2_rn(sum, -sum));
  atomicAdd(b + threadIdx.x, __float2bfloat16(sum));
  atomicAdd(d + threadIdx.x, (double)sum);
  int* slot = reinterpret_cast<int*>(greatest + threadIdx.x);
  int seen = 0, expected;
  do {
    expected = seen;
    seen = atomicCAS(slot, expected, __float_as_int(fmaxf(sum, __int_as_float(expected))));
  } while (seen != expected);
}

// launch tree_in_shared 3 128 0 f64*1500 out*24 i64=500
extern "C" __global__ void tree_in_shared(const double* x, double* y, long long n) {
  __shared__ double tree[128];
  const unsigned t = threadIdx.x;
  tree[t] = 0;
  for (long long i = t; i < n; i += 128) tree[t] += x[blockIdx.x * n + i];
  __syncthreads();
  if (t < 64) tree[t] += tree[t + 64];
  __syncthreads();
  if (t >= 32) return;
  for (unsigned width = 32; width; width >>= 1) {
    if (t < width) tree[t] += tree[t + width];
    __syncwarp();
  }
  if (t == 0) y[blockIdx.x] = tree[0];
}

// launch norm_and_gate 2 96 0 f16*600 f16*300 out*1200 i32=300 f32=1e-5
extern "C" __global__ void norm_and_gate(const half* x, const half* gate, half* y, int n,
                                         float epsilon) {
  __shared__ float squares[3];
  x += blockIdx.x * n;
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 96) sum += float(x[i]) * float(x[i]);
  // Every lane of a warp stores the same value.
  squares[threadIdx.x >> 5] = warp_sum(sum);
  __syncthreads();
  const float scale = rsqrtf((squares[0] + squares[1] + squares[2]) / n + epsilon);
  for (int i = threadIdx.x; i < n; i += 96) {
    const float g = gate[i];
    y[blockIdx.x * n + i] = float(x[i]) * scale * __fdividef(g, 1.f + __expf(-g));
  }
}
