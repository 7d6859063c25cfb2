// Quantized products in fp32, for x of any type and weights that no tensor core takes exactly.
// Compiled once for each kind of record.
//
// A block is (lanes, warps). It makes one tile for kRows rows of x, and its warps take the steps
// along K in turn. With `split`, two blocks share a tile, which suits products with too few tiles
// to fill the device: a warp then holds two quads, in two neighbouring steps.
#include "call.cuh"
#include "fma_step.cuh"
#include "fma_sweep.cuh"

constexpr int kMaxWarps = 16;

// Adds up each output's lanes, and then the warps, in a fixed order.
template <int kRows>
INLINE void reduce(const QuadSums (&sums)[kRows], u32 split, Type type, bool batched,
                   const Call& call) {
  __shared__ PartialSums<kMaxWarps> partial[kRows * kTile];
#pragma unroll
  for (int row = 0; row < kRows; row++) {
    leaveSums(partial + row * kTile, sums[row], threadIdx.y, split);
  }
  __syncthreads();

  u32 index = threadIdx.y * kWarp + threadIdx.x, columns = kTile >> split;
  if (index >= kRows * kTile) return;
  float total = partial[index].total();
  int row = kRows == 1 ? 0 : call.firstRow + blockIdx.y * kRows + index / kTile;
  int column = blockIdx.x * columns + index % kTile;
  if (index % kTile < columns && row < call.m && column < call.n) {
    finish(type, call, pairOfBlock(batched, call), row, column, total);
  }
}

// K must be whole chunks, or with kWhole, steps. With `split`, the steps must be even in number.
template <int kRows, bool kWhole>
INLINE void multiply(const Packed& w, u32 split, Type type, bool batched, const Call& call) {
  u32 lane = threadIdx.x, warp = uniform(threadIdx.y);
  __builtin_assume(lane < kWarp);
  u32 xBytes = type == kF32 ? 4 : 2;
  Address matrix = addressOf(w.data), x = addressOf(call.x);
  if (batched) {
    if (call.lhs || call.rhs) awaitEarlierKernels();
    Pair pair = pairOfBlock(call);
    matrix += pair.matrix * (kTableBytes + i64(w.tiles) * w.steps * w.recordBytes);
    x += pair.xRow * call.k * xBytes;
  }
  u32 laneInRecord = split ? (lane & ~2) | blockIdx.x % 2 * 2 : lane;
  u32 step = (warp << split) + (lane / 2 & split), turn = blockDim.y << split;
  Loader loader(w, laneInRecord);
  Address record = advance(matrix + kTableBytes + laneInRecord * Loader::kLaneBytes,
                           (blockIdx.x >> split) * w.steps + step, w.recordBytes);
  int left = w.steps - (warp << split);  // The steps from this warp's next one to the end.
  Share share;
  if (left > 0) loader.load(share, w, record);
  float entry = ELEMENT == kTable ? __uint_as_float(loadBytes<4>(matrix + 4 * lane)) : 0;

  int firstRow = kRows == 1 ? 0 : call.firstRow + blockIdx.y * kRows;
  x = advance(x, firstRow, call.k * xBytes);
  int k = step * kStep + lane / 4 * kChunk;
  awaitEarlierKernels();
  letNextKernelStart();

  QuadSums sums[kRows] = {};
#pragma unroll 1
  while (left > 0) {
    left -= turn;
    record = advance(record, turn, w.recordBytes);
    if (BITS < 4 && left > 0) Loader::prefetch(w, record);
    // A lane past K reads the last chunk again, and adds nothing.
    Address chunk = advance(x, kWhole ? k : min(k, call.k - kChunk), xBytes);
    float values[kChunk];
    loadChunk(values, type, chunk);
    Weights elements;
    decode(elements, share, w, entry);
#pragma unroll
    for (int row = 0; row < kRows; row++) {
      if (row > 0) {
        if (firstRow + row >= call.m) break;
        loadChunk(values, type, advance(chunk, row * xBytes, call.k));
      }
      addChunk(sums[row].ofOutput, elements, values, share, w, kWhole || k < call.k);
    }
    k += turn * kStep;
    // Other warps hide these loads. Any sooner, they cost registers and gain nothing.
    if (left > 0) loader.load(share, w, record);
  }
  reduce(sums, split, type, batched, call);
}

// Mirrors FmaPlanner.java. Each thing that is left open until the launch costs a few percent.
#define ENTRY(name, rows, whole, warps, blocks, xType, isBatch)                  \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, blocks)            \
      name(const Packed w, u32 split, Type type, u32 batched, const Call call) { \
    multiply<rows, whole>(w, split, xType, isBatch, call);                       \
  }

ENTRY(one_row_f16, 1, true, kMaxWarps, 2, kF16, false)
ENTRY(one_row_bf16, 1, true, kMaxWarps, 2, kBf16, false)
ENTRY(one_row_f32, 1, true, kMaxWarps, 2, kF32, false)
ENTRY(one_row, 1, false, kMaxWarps, 2, type, batched)
ENTRY(rows, 4, false, kMaxWarps, 1, type, batched)

#ifdef SWEEPS
// Mirrors SweepShape.java.
#define SWEEP(name, tiles, warps)                                     \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, 1)      \
      name(const Packed w, u32, Type type, u32, const Call call) {    \
    Sweep<FmaKind, 1, tiles, warps>(w, type, false, call).multiply(); \
  }

SWEEP(sweep_1x32, 2, 16)
SWEEP(sweep_1x48, 3, 24)
SWEEP(sweep_1x80, 5, 20)
SWEEP(sweep_1x96, 6, 16)
#endif
