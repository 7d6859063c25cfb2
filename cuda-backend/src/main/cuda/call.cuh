// What every product kernel shares: the call's operands, the choice of matrices and the last step.
// A grid is (column tiles, row tiles, pairs).
#pragma once
#include "numbers.cuh"

// Mirrors Call.java.
struct Call {
  const void* x;      // [xMatrices, m, k]
  void* y;            // [pairs, m, n]
  const float* bias;  // or null
  const u32* lhs;     // each pair's matrix of x, or null
  const u32* rhs;     // each pair's matrix of the weights, or null
  int m, k, n;
  int biasPitch;
  float alpha, beta;
  u32 xMatrices, weightMatrices;
  int firstRow, firstPair;  // A call too large for one grid takes several launches.
  int biasMatrixPitch;
};

struct Pair {
  i64 xRow, yRow;  // The rows at which its matrices start.
  u32 matrix;
  float alpha;
};

INLINE u32 pick(const u32* indices, u32 pair, u32 matrices) {
  return indices ? indices[pair] : matrices == 1 ? 0 : pair;
}

// The host cannot check indices that live on the device: a stray one gives NaN, not a stray read.
INLINE Pair pairOfBlock(const Call& call) {
  u32 pair = call.firstPair + blockIdx.z;
  u32 lhs = pick(call.lhs, pair, call.xMatrices);
  u32 rhs = pick(call.rhs, pair, call.weightMatrices);
  bool valid = lhs < call.xMatrices && rhs < call.weightMatrices;
  return {i64(valid ? lhs : 0) * call.m, i64(pair) * call.m, valid ? rhs : 0,
          valid ? call.alpha : __uint_as_float(0x7fffffff)};
}

INLINE Pair pairOfBlock(bool batched, const Call& call) {
  return batched ? pairOfBlock(call) : Pair{0, 0, 0, call.alpha};
}

INLINE float biasOf(const Call& call, const Pair& pair, int row, int column) {
  return call.bias[i64(pair.matrix) * call.biasMatrixPitch + i64(row) * call.biasPitch + column];
}

// Applies alpha and the bias in fp32, and rounds once.
template <Type T>
INLINE void finish(const Call& call, const Pair& pair, int row, int column, float sum) {
  float value = __fmul_rn(pair.alpha, sum);
  if (call.bias) value = fmaf(call.beta, biasOf(call, pair, row, column), value);
  store<T>(call.y, (pair.yRow + row) * call.n + column, value);
}

INLINE void finish(Type type, const Call& call, const Pair& pair, int row, int column, float sum) {
  float value = __fmul_rn(pair.alpha, sum);
  if (call.bias) value = fmaf(call.beta, biasOf(call, pair, row, column), value);
  i64 index = (pair.yRow + row) * call.n + column;
  if (type == kF32) {
    store<kF32>(call.y, index, value);
  } else {
    static_cast<u16*>(call.y)[index] = type == kF16 ? narrow<kF16>(value) : narrow<kBf16>(value);
  }
}

// From sm_90 on, a kernel can start, and fetch its constant weights, while the one before it still
// runs. The PTX must load on sm_80, so Modules.java uncomments these where the device has them.
INLINE void letNextKernelStart() { asm volatile("// sm_90: griddepcontrol.launch_dependents;"); }

// Must come before any access to x, y or the indices.
INLINE void awaitEarlierKernels() { asm volatile("// sm_90: griddepcontrol.wait;" ::: "memory"); }
