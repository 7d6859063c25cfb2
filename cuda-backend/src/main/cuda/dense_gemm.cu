// Dense [N, K] weights of the activation type, read as they are stored: on tensor cores, or in fp32
// if that is the type. Rows must be whole pieces.
//
// A block is (lanes, warps). Its warps take slabs of K in turn, and each copies its slabs of the
// weights and of x into a ring of its own. A slab is one cache line of each row, because a
// multiprocessor fetches half lines only half as fast.
#include "call.cuh"
#include "mma.cuh"

constexpr Type T = TYPE;
constexpr int kPiece = 16;  // The bytes in one asynchronous copy,
constexpr int kPieces = 8;  // and the pieces in a line.
constexpr int kLine = kPiece * kPieces;
constexpr int kSlots = 2;

extern __shared__ __align__(128) u8 rings[];

// Where a piece lies in a slot. Pieces that one load reads together use different banks.
INLINE u32 placeOf(u32 line, u32 piece) {
  return line * kLine + (piece ^ (line % 2 * 4 + line / 2 % 4)) * kPiece;
}

// A warp's sums. A slot has a line for each of the kColumns outputs, and then one for each row.
template <int kRows, int kColumns>
struct Sums {
  static constexpr int kCount = kRows * kColumns / kWarp;

  u32 g = threadIdx.x / 4, t = threadIdx.x % 4;
  float values[kCount] = {};

  // In fp32 a lane has every eighth row and every fourth column; else it has mma's fragments.
  INLINE u32 row(int i) const {
    return T == kF32 ? i / (kColumns / 4) * 8 + g : i / 4 % (kRows / 8) * 8 + 2 * t + i % 2;
  }

  INLINE u32 column(int i) const {
    return T == kF32 ? i % (kColumns / 4) * 4 + t : i / 4 / (kRows / 8) * 16 + i % 4 / 2 * 8 + g;
  }

  // A slab is summed apart, which keeps the chain of additions short.
  INLINE void add(const u8* slot) {
    if constexpr (T == kF32) {
      float dots[kCount] = {};
#pragma unroll 1
      for (int piece = 0; piece < kPieces; piece++) {
#pragma unroll
        for (int i = 0; i < kCount; i++) {
          float4 x = at<float4>(slot, kColumns + row(i), piece);
          float4 w = at<float4>(slot, column(i), piece);
          dots[i] = fmaf(x.w, w.w, fmaf(x.z, w.z, fmaf(x.y, w.y, fmaf(x.x, w.x, dots[i]))));
        }
      }
#pragma unroll
      for (int i = 0; i < kCount; i++) values[i] = __fadd_rn(values[i], dots[i]);
    } else {
      // The order of K within an mma is free, so a lane takes whole pieces of both operands.
#pragma unroll
      for (int i = 0; i < kCount; i += 4) {
        float dots[4] = {};
#pragma unroll
        for (int half = 0; half < 2; half++) {
          auto from = [&](int line) { return at<uint4>(slot + line * kLine, g, 4 * half + t); };
          uint4 upper = from(i / 4 / (kRows / 8) * 16);
          uint4 lower = from(i / 4 / (kRows / 8) * 16 + 8);
          uint4 x = from(kColumns + i / 4 % (kRows / 8) * 8);
          mma<T>(dots, {upper.x, lower.x, upper.y, lower.y}, x.x, x.y);
          mma<T>(dots, {upper.z, lower.z, upper.w, lower.w}, x.z, x.w);
        }
#pragma unroll
        for (int j = 0; j < 4; j++) values[i + j] = __fadd_rn(values[i + j], dots[j]);
      }
    }
  }

  template <typename Vector>
  static INLINE Vector at(const u8* slot, u32 line, u32 piece) {
    return *reinterpret_cast<const Vector*>(slot + placeOf(line, piece));
  }
};

// Adds up the warps' sums in a fixed order. Each warp leaves its own where its ring was.
template <int kRows, int kColumns>
INLINE void reduce(const Sums<kRows, kColumns>& sums, const Call& call, const Pair& pair) {
  constexpr int kPitch = kColumns + 4;  // Keeps a warp's stores on different banks.
  constexpr int kRing = kSlots * (kRows + kColumns) * kLine / sizeof(float);
  static_assert(kRows * kPitch <= kRing);
  float* first = reinterpret_cast<float*>(rings);
#pragma unroll
  for (int i = 0; i < sums.kCount; i++) {
    first[threadIdx.y * kRing + sums.row(i) * kPitch + sums.column(i)] = sums.values[i];
  }
  __syncthreads();
#pragma unroll 1
  for (u32 i = threadIdx.y * kWarp + threadIdx.x; i < kRows * kColumns; i += blockDim.y * kWarp) {
    int row = call.firstRow + blockIdx.y * kRows + i / kColumns;
    int column = blockIdx.x * kColumns + i % kColumns;
    if (row >= call.m || column >= call.n) continue;
    const float* part = first + i / kColumns * kPitch + i % kColumns;
    float sum = 0;
#pragma unroll 1
    for (u32 warp = 0; warp < blockDim.y; warp += 4, part += 4 * kRing) {  // They come in fours.
      float low = __fadd_rn(part[0], part[kRing]);
      sum = __fadd_rn(sum, __fadd_rn(low, __fadd_rn(part[2 * kRing], part[3 * kRing])));
    }
    finish<T>(call, pair, row, column, sum);
  }
}

template <int kRows, int kColumns>
INLINE void multiply(const Call& call, const uint4* weights) {
  constexpr int kSlot = (kRows + kColumns) * kLine;
  Pair pair = pairOfBlock(call);
  int pieces = call.k / (T == kF32 ? 4 : 8), turn = blockDim.y * kPieces;
  int firstRow = call.firstRow + blockIdx.y * kRows, firstColumn = blockIdx.x * kColumns;
  weights += i64(pair.matrix) * call.n * pieces;
  const uint4* x = static_cast<const uint4*>(call.x) + pair.xRow * pieces;
  u8* ring = rings + threadIdx.y * kSlots * kSlot;

  // Lines past M or N are the last one again. Pieces past K become zeros.
  auto copy = [&](int slot, int first) {
    int own = threadIdx.x / kPieces, piece = threadIdx.x % kPieces;
    u32 target = __cvta_generic_to_shared(ring + slot * kSlot);
    u32 bytes = first + piece < pieces ? kPiece : 0;
    if (first < pieces) {
#pragma unroll
      for (int i = 0; i < kColumns + kRows; i += kWarp / kPieces) {
        const uint4* line =
            i < kColumns ? weights + i64(min(firstColumn + i + own, call.n - 1)) * pieces
                         : x + i64(min(firstRow + i - kColumns + own, call.m - 1)) * pieces;
        u32 place = target + i / 8 * 8 * kLine + placeOf(i % 8 + own, piece);
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place),
                     "l"(__cvta_generic_to_global(line + first + piece)), "r"(bytes)
                     : "memory");
      }
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };

  Sums<kRows, kColumns> sums;
#pragma unroll 1
  for (int slot = 0; slot < kSlots; slot++) copy(slot, threadIdx.y * kPieces + slot * turn);
  int slot = 0;
#pragma unroll 1
  for (int first = threadIdx.y * kPieces; first < pieces; first += turn, slot ^= 1) {
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncwarp();
    sums.add(ring + slot * kSlot);
    __syncwarp();
    copy(slot, first + kSlots * turn);
  }
  reduce(sums, call, pair);
}

// Mirrors DenseGemm.java. A multiprocessor has registers for `warps` of an entry.
#define ENTRY(rows, columns, warps)                                                  \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, 1)                     \
      block_##rows##x##columns(const Call call, const uint4* weights, Type, Type) {  \
    multiply<rows, columns>(call, weights);                                          \
  }

ENTRY(16, 16, 16)
ENTRY(32, 16, 16)
#ifdef TENSOR_CORES
ENTRY(8, 16, 16)
ENTRY(32, 32, 12)
ENTRY(64, 32, 8)
#endif
