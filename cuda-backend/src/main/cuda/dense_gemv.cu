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
INLINE void finishBlock(const Call& call, float sum) {
  __shared__ float partial[kWarps];
  sum = sumLanes(sum);
  if (threadIdx.x % kWarp == 0) partial[threadIdx.x / kWarp] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    static_assert(kWarps == 4);
    sum = __fadd_rn(__fadd_rn(partial[0], partial[1]), __fadd_rn(partial[2], partial[3]));
    finish<T>(call, Pair{0, 0, 0, call.alpha}, 0, blockIdx.x, sum);
  }
}

template <Type T>
INLINE void gemv(const Call& call, const void* weights, Type weightType) {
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
  finishBlock<T>(call, sum);
}

// The same for [K, N] weights as they are stored, where a block's reads lie a row apart.
template <Type T, typename Weight>
INLINE float sumStrided(const Call& call, Weight weight) {
  constexpr int kLoads = 16;
  float sum = 0;
#pragma unroll 1
  for (int first = threadIdx.x; first < call.k; first += kLoads * kThreads) {
    float ws[kLoads] = {}, xs[kLoads] = {};
#pragma unroll
    for (int i = 0; i < kLoads; i++) {
      ws[i] = weight(i64(min(first + i * kThreads, call.k - 1)) * call.n + blockIdx.x);
    }
    awaitEarlierKernels();
#pragma unroll
    for (int i = 0; i < kLoads; i++) xs[i] = load<T>(call.x, min(first + i * kThreads, call.k - 1));
#pragma unroll
    for (int i = 0; i < kLoads; i++) {
      if (first + i * kThreads < call.k) sum = fmaf(xs[i], ws[i], sum);
    }
  }
  return sum;
}

template <Type T>
INLINE void stridedGemv(const Call& call, const void* weights, Type weightType) {
  letNextKernelStart();
  auto same = [&](i64 i) { return load<T>(weights, i); };
  auto other = [&](i64 i) { return load(weightType, weights, i); };
  finishBlock<T>(call, weightType == T ? sumStrided<T>(call, same) : sumStrided<T>(call, other));
}

#define ENTRY(name, body)                                           \
  extern "C" __global__ void __launch_bounds__(kThreads)            \
      name(const Call call, const void* weights, Type weightType) { \
    body(call, weights, weightType);                                \
  }

ENTRY(dense_gemv_f16, gemv<kF16>)
ENTRY(dense_gemv_bf16, gemv<kBf16>)
ENTRY(strided_gemv_f16, stridedGemv<kF16>)
ENTRY(strided_gemv_bf16, stridedGemv<kBf16>)
