// Copies each pair's x into the order in which its repacked weights have K: each group's terms
// together, and zeros where a group is padded. A grid is (places, rows, pairs).
#include "call.cuh"

template <typename Value>
INLINE void copy(void* target, i64 to, const void* x, i64 row, int source, bool valid) {
  // All ones is a NaN, which is what a stray index gives.
  Value value = source < 0 ? 0 : valid ? static_cast<const Value*>(x)[row + source] : ~Value(0);
  static_cast<Value*>(target)[to] = value;
}

// `sources` has the k of each place, or -1, and `pitch` leads to the next matrix's.
extern "C" __global__ void arrange(const Call call, void* target, const int* sources, u32 pitch,
                                   Type type) {
  u32 place = blockIdx.x * blockDim.x + threadIdx.x, row = call.firstRow + blockIdx.y;
  int source = sources[place];
  awaitEarlierKernels();
  letNextKernelStart();
  Pair pair = pairOfBlock(call);
  if (pitch) source = sources[i64(pair.matrix) * pitch + place];
  i64 from = (pair.xRow + row) * call.k, to = (pair.yRow + row) * gridDim.x * blockDim.x + place;
  if (type == kF32) {
    copy<u32>(target, to, call.x, from, source, pair.alpha == pair.alpha);
  } else {
    copy<u16>(target, to, call.x, from, source, pair.alpha == pair.alpha);
  }
}
