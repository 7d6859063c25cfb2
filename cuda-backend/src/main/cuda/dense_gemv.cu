// M = 1 against dense [N, K] weights: a block for each output, fp32 sums, one block reduction.
#include "call.cuh"

constexpr int kThreads = 128;
constexpr int kWarps = kThreads / kWarp;
constexpr int kVector = 8;    // Elements in a 16-byte load.
constexpr int kInFlight = 4;  // Loads that a thread starts before it uses the first.

template <Type T>
INLINE float addPair(u32 x, u32 w, float sum) {
  float2 a = widenPair<T>(x);
  float2 b = widenPair<T>(w);
  return fmaf(a.y, b.y, fmaf(a.x, b.x, sum));
}

template <Type T>
INLINE float sumVectors(const uint4* x, const uint4* w, int vectors) {
  float sum = 0;
#pragma unroll 1
  for (int first = threadIdx.x; first < vectors; first += kInFlight * kThreads) {
    uint4 xs[kInFlight] = {}, ws[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; i++) {
      if (first + i * kThreads < vectors) ws[i] = w[first + i * kThreads];
    }
    awaitEarlierKernels();
#pragma unroll
    for (int i = 0; i < kInFlight; i++) {
      if (first + i * kThreads < vectors) xs[i] = x[first + i * kThreads];
    }
#pragma unroll
    for (int i = 0; i < kInFlight; i++) {
      if (first + i * kThreads >= vectors) break;
      sum = addPair<T>(xs[i].y, ws[i].y, addPair<T>(xs[i].x, ws[i].x, sum));
      sum = addPair<T>(xs[i].w, ws[i].w, addPair<T>(xs[i].z, ws[i].z, sum));
    }
  }
  return sum;
}

template <Type T>
INLINE void gemv(const Call& call, const void* weights, Type weightType) {
  __shared__ float partial[kWarps];
  letNextKernelStart();
  i64 first = i64(blockIdx.x) * call.k;
  float sum = 0;
  if (weightType == T && call.k % kVector == 0) {
    sum = sumVectors<T>(static_cast<const uint4*>(call.x),
                        static_cast<const uint4*>(weights) + first / kVector, call.k / kVector);
  } else {
    awaitEarlierKernels();
#pragma unroll 1
    for (int k = threadIdx.x; k < call.k; k += kThreads) {
      sum = fmaf(load<T>(call.x, k), load(weightType, weights, first + k), sum);
    }
  }
  sum = sumLanes(sum);
  if (threadIdx.x % kWarp == 0) partial[threadIdx.x / kWarp] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    static_assert(kWarps == 4);
    sum = __fadd_rn(__fadd_rn(partial[0], partial[1]), __fadd_rn(partial[2], partial[3]));
    finish<T>(call, Pair{0, 0, 0, call.alpha}, 0, blockIdx.x, sum);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    dense_gemv_f16(const Call call, const void* weights, Type weightType) {
  gemv<kF16>(call, weights, weightType);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    dense_gemv_bf16(const Call call, const void* weights, Type weightType) {
  gemv<kBf16>(call, weights, weightType);
}
