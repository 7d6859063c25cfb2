// A block that makes several tiles, for kernels whose x takes work to prepare. It is (lanes,
// warps). The warps take the steps along K in turn, and each sweeps a step's x over all the tiles.
//
// A `Kind` says how x is loaded and prepared, and how a record is loaded and multiplied. It may
// leave a part of x for a further sweep over the same step.
#pragma once
#include "call.cuh"
#include "codes.cuh"
#include "partial_sums.cuh"

// The weights must have at least kTiles tiles.
template <typename Kind, int kRows, int kTiles, int kWarps>
class Sweep {
 public:
  INLINE Sweep(const typename Kind::Weights& w, Type type, bool batched, const Call& call)
      : w(w),
        type(type),
        batched(batched),
        call(call),
        warp(uniform(threadIdx.y)),
        firstRow(kRows == 1 ? 0 : call.firstRow + blockIdx.y * kRows),
        // The last block reaches back, and stores only the outputs that are its own.
        firstTile(kTiles == 1 ? blockIdx.x : min(blockIdx.x * kTiles, w.tiles - kTiles)) {
    __builtin_assume(threadIdx.x < kWarp);
  }

  INLINE void multiply() {
    addSteps();
    reduce();
  }

 private:
  const typename Kind::Weights& w;
  Type type;
  bool batched;
  const Call& call;
  u32 warp, firstRow, firstTile;
  typename Kind::Sums sums[kRows][kTiles] = {};

  INLINE bool has(int row) const { return row == 0 || firstRow + row < call.m; }

  INLINE void addSteps() {
    u32 xBytes = type == kF32 ? 4 : 2;
    Address matrix = addressOf(w.data), x = addressOf(call.x);
    if (batched) {
      if (call.lhs || call.rhs) awaitEarlierKernels();
      Pair pair = pairOfBlock(call);
      matrix += pair.matrix * (Kind::kHeaderBytes + i64(w.tiles) * w.steps * Kind::recordBytes(w));
      x += pair.xRow * call.k * xBytes;
    }
    Address record =
        advance(matrix + Kind::kHeaderBytes, firstTile * w.steps + warp, Kind::recordBytes(w));
    int left = w.steps - warp;  // The steps from this warp's next one to the end.
    typename Kind::Share next;
    if (left > 0) next.load(w, record);
    Kind kind(w, matrix, type, warp);

    if (kRows > 1) x = advance(x, firstRow, call.k * xBytes);
    int k = warp * kStep + Kind::placeOfLane();
    typename Kind::Values values[kRows];
    auto loadX = [&] {
      Address own = advance(x, k, xBytes);
#pragma unroll
      for (int row = 0; row < kRows; row++) {
        if (row > 0) own = advance(own, call.k, xBytes);
        if (has(row)) kind.load(values[row], own, k < call.k);
      }
    };
    awaitEarlierKernels();
    letNextKernelStart();
    if (left > 0) loadX();

    bool again = false;
#pragma unroll 1
    while (left > 0) {
      typename Kind::Operand operands[kRows];
      bool more = false;
#pragma unroll
      for (int row = 0; row < kRows; row++) {
        if (has(row)) more |= kind.prepare(operands[row], values[row], again);
      }
      again = more;
      u32 turn = again ? 0 : blockDim.y;
      left -= turn;
#pragma unroll
      for (int tile = 0; tile < kTiles; tile++) {
        typename Kind::Share now = next;
        if (tile + 1 < kTiles) {
          next.load(w, advance(record, (tile + 1) * w.steps, Kind::recordBytes(w)));
        } else if (left > 0) {
          record = advance(record, turn, Kind::recordBytes(w));
          k += turn * kStep;
          if (again) {
#pragma unroll
            for (int row = 0; row < kRows; row++) {
              if (has(row)) kind.keepRest(values[row]);
            }
          } else {
            loadX();
          }
          next.load(w, record);
        }
#pragma unroll
        for (int row = 0; row < kRows; row++) {
          if (has(row)) kind.add(sums[row][tile], now, operands[row]);
        }
      }
    }
  }

  INLINE void reduce() const {
    constexpr u32 kColumns = kTiles * kTile;
    static_assert(kRows * kColumns <= 4 * kWarp, "the least block has a thread for each output");
    __shared__ PartialSums<kWarps> partial[kRows * kColumns];
#pragma unroll
    for (int i = 0; i < kRows * kTiles; i++) {
      leaveSums(partial + i * kTile, sums[i / kTiles][i % kTiles], warp);
    }
    __syncthreads();
    u32 index = warp * kWarp + threadIdx.x;
    if (index >= kRows * kColumns) return;
    float total = partial[index].total();
    u32 row = kRows == 1 ? 0 : index / kColumns;
    u32 column = firstTile * kTile + index - row * kColumns;
    if (has(row) && column >= blockIdx.x * kColumns && column < call.n) {
      finish(type, call, pairOfBlock(batched, call), firstRow + row, column, total);
    }
  }
};
