// Quantized products in fp32, for x of any type and weights that no tensor core takes exactly.
// Compiled once for each kind of record.
//
// A block is (lanes, warps). It makes one tile for kRows rows of x, and its warps take the steps
// along K in turn. With `split`, two blocks share a tile, which suits products with too few tiles
// to fill the device: a warp then holds two quads, in two neighbouring steps.
#include "call.cuh"
#include "fma_record.cuh"
#include "sweep.cuh"

constexpr int kMaxWarps = 16;

using F = Factors<SHIFTS>;

// A lane's share of a record.
struct Share {
  Elements<ELEMENT, BITS> elements;
  F factors;
};

// Loads the same lane's share of any record, given where that lane's codes start.
struct Loader {
  static constexpr int kLaneBytes = Codes<BITS>::kLaneBytes;

  u32 toEntry;

  INLINE Loader(const Packed& w, u32 lane) {
    u32 toFactors = codeBytes(BITS) - lane * kLaneBytes;
    toEntry = toFactors + F::entry(w, lane / 4 >> w.groupShift, lane % 4);
  }

  INLINE void load(Share& share, const Packed& w, Address own) const {
    share.elements.load(own);
    share.factors.load(w, own + toEntry);
  }

  // Brings a record into L2. Only small ones gain by it: they leave too few bytes in flight.
  static INLINE void prefetch(const Packed& w, Address own) {
    constexpr u32 kPiece = 64;
    if (threadIdx.x * kPiece < w.recordBytes) {
      Address piece = own + threadIdx.x * (kPiece - kLaneBytes);
      asm volatile("prefetch.global.L2 [%0];" ::"l"(piece) : "memory");
    }
  }
};

// A lane's values of one row of x, as they are stored.
struct Chunk {
  uint4 vectors[4];

  INLINE void load(Type type, Address first) {
    auto source = static_cast<const uint4*>(__cvta_global_to_generic(first));
    vectors[0] = source[0], vectors[1] = source[1];
    if (type == kF32) vectors[2] = source[2], vectors[3] = source[3];
  }

  INLINE void widen(Type type, float (&x)[kChunk]) const {
    if (type == kF32) {
      memcpy(x, vectors, sizeof x);
    } else if (type == kF16) {
      widenEight<kF16>(x, vectors[0]);
      widenEight<kF16>(x + 8, vectors[1]);
    } else {
      widenEight<kBf16>(x, vectors[0]);
      widenEight<kBf16>(x + 8, vectors[1]);
    }
  }
};

INLINE void loadChunk(float (&x)[kChunk], Type type, Address first) {
  Chunk chunk;
  chunk.load(type, first);
  chunk.widen(type, x);
}

using Weights = float[kChunk][kQuad];

INLINE void decode(Weights& elements, const Share& share, const Packed& w, float entry) {
#pragma unroll
  for (int i = 0; i < kChunk * kQuad; i++) {
    elements[i / kQuad][i % kQuad] = share.elements.at(i / kQuad, i % kQuad, w, entry);
  }
}

INLINE void addChunk(float (&sums)[kQuad], const Weights& elements, const float (&x)[kChunk],
                     const Share& share, const Packed& w, bool inside) {
  float dots[kQuad] = {};
#pragma unroll
  for (int i = 0; i < kChunk * kQuad; i++) {
    dots[i % kQuad] = fmaf(elements[i / kQuad][i % kQuad], x[i / kQuad], dots[i % kQuad]);
  }
  if (F::shifted(w)) {
    float halves[2] = {x[0], x[1]};
#pragma unroll
    for (int k = 2; k < kChunk; k++) halves[k % 2] = __fadd_rn(halves[k % 2], x[k]);
    float xSum = inside ? __fadd_rn(halves[0], halves[1]) : 0;
#pragma unroll
    for (int j = 0; j < kQuad; j++) {
      if (w.shift == kZeroPoints) {
        dots[j] = fmaf(-share.factors.shift(j), xSum, dots[j]);
      } else {
        sums[j] = fmaf(share.factors.shift(j), xSum, sums[j]);
      }
    }
  }
#pragma unroll
  for (int j = 0; j < kQuad; j++) {
    float sum = fmaf(share.factors.scale(j), dots[j], sums[j]);
    sums[j] = inside ? sum : sums[j];
  }
}

struct QuadSums {
  float ofOutput[kQuad];
};

// Adds up each output's lanes. With `split`, they are twice as many.
template <int kWarps>
INLINE void leaveSums(PartialSums<kWarps>* tile, const QuadSums& sums, u32 warp, u32 split = 0) {
  u32 lane = threadIdx.x;
  const float* own = sums.ofOutput;
  float sum = exchange(exchange(own[0], own[2], 16), exchange(own[1], own[3], 16), 8);
  sum = __fadd_rn(sum, __shfl_xor_sync(kAllLanes, sum, 4));
  if (split) sum = __fadd_rn(sum, __shfl_xor_sync(kAllLanes, sum, 2));
  if (lane % 8 < 4) tile[lane % 4 * kQuad + lane / 8].ofWarp[warp] = sum;
}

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
// A table's shuffles and the loads of x share one pipe, so it pays to load x once for several
// tiles. K must be whole steps.
class FmaKind {
 public:
  using Weights = Packed;
  using Sums = QuadSums;
  using Values = Chunk;
  using Operand = float[kChunk];

  struct Share : ::Share {
    INLINE void load(const Packed& w, Address record) {
      Loader(w, threadIdx.x).load(*this, w, record + threadIdx.x * Loader::kLaneBytes);
    }
  };

  static constexpr int kHeaderBytes = kTableBytes;

  static INLINE u32 recordBytes(const Packed& w) { return w.recordBytes; }

  static INLINE u32 placeOfLane() { return threadIdx.x / 4 * kChunk; }

  INLINE FmaKind(const Packed& w, Address matrix, Type type, u32)
      : w(w), type(type), entry(__uint_as_float(loadBytes<4>(matrix + 4 * threadIdx.x))) {}

  INLINE void load(Chunk& values, Address own, bool) const { values.load(type, own); }

  INLINE bool prepare(Operand& x, const Chunk& values, bool) const {
    values.widen(type, x);
    return false;
  }

  INLINE void keepRest(Chunk&) const {}

  INLINE void add(QuadSums& sums, const Share& share, const Operand& x) const {
    ::Weights elements;
    decode(elements, share, w, entry);
    addChunk(sums.ofOutput, elements, x, share, w, true);
  }

 private:
  const Packed& w;
  Type type;
  float entry;
};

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
