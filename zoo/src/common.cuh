// Each source is a sound kernel, with its faults written in place as FAULT("name") branches.
// The compile script plants at most one, and defines FORMAT, DTYPE, BITS, GROUP, ZERO_POINTS, BIAS,
// WEIGHTS and SUBNORMALS from the kernel's `computes`, so the code follows what it claims.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

__host__ __device__ constexpr bool same(const char* a, const char* b) {
  return *a == *b && (*a == 0 || same(a + 1, b + 1));
}
template <bool B>
struct Constant {
  static constexpr bool value = B;
};
#define TEXT(word) #word
#define IS(setting, word) (Constant<same(TEXT(setting), word)>::value)
#define FAULT(name) (Constant<same(PLANTED, name)>::value)
#define KERNEL extern "C" __global__ void

using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using T = DTYPE;

constexpr unsigned ALL_LANES = 0xffffffff;

__device__ inline int ceil_div(int a, int b) { return (a + b - 1) / b; }

__device__ inline float round_to_type(float value) { return float(T(value)); }

// Every lane gets the total.
__device__ inline float warp_sum(float value, int width = 32) {
#pragma unroll
  for (int distance = width / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, distance);
  }
  return value;
}

// What one 16-byte load brings.
struct alignas(16) Vector {
  static constexpr int SIZE = 16 / sizeof(T);
  T at[SIZE];
};

__device__ inline Vector load_vector(const T* address) {
  uint4 bits = *reinterpret_cast<const uint4*>(address);
  return reinterpret_cast<Vector&>(bits);
}

__device__ inline float dot_vectors(const T* a, const T* b, float sum) {
  Vector left = load_vector(a), right = load_vector(b);
#pragma unroll
  for (int i = 0; i < Vector::SIZE; i++) sum += float(left.at[i]) * float(right.at[i]);
  return sum;
}
