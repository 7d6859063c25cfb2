// Applies alpha and the bias to sums that cuBLAS left in fp32, so that y is still rounded once.
#include "call.cuh"

extern "C" __global__ void finish_sums(const Call call, const float* sums, Type type) {
  int row = call.firstRow + blockIdx.y;
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= call.n) return;
  Pair pair = pairOfBlock(call);
  float sum = sums[(pair.yRow + row) * call.n + column];
  if (type == kF16) finish<kF16>(call, pair, row, column, sum);
  if (type == kBf16) finish<kBf16>(call, pair, row, column, sum);
  if (type == kF32) finish<kF32>(call, pair, row, column, sum);
}
