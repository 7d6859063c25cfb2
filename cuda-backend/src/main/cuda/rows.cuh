// Several rows of x. A block is (lanes, members, teams), and makes kBands bands of rows.
//
// Teams take the steps along K in turn. A team copies each step's x into its own ring in shared
// memory, and each of its warps multiplies that by kTiles tiles of its own. Teams meet only for
// the final sum, so one can multiply while another fetches.
#pragma once
#include "step.cuh"

constexpr int kBand = 8;    // The rows of x in one mma.
constexpr u32 kPiece = 16;  // The bytes in one asynchronous copy.
constexpr u32 kSwizzledRows = WHOLE_STEPS ? kBand : 128 / (R::kRun * sizeof(u16));

extern __shared__ __align__(128) u8 rings[];

// Where a byte lies in its row of a slot. Rows that one load reads together use different banks.
INLINE u32 swizzle(u32 row, u32 byte) {
  return byte ^ row % kSwizzledRows * (128 / kSwizzledRows);
}

// What `finish` does, for the four outputs from `column` on.
INLINE void finishFour(const Call& call, const Pair& pair, int row, int column, float4 sums) {
  u16* y = static_cast<u16*>(call.y) + (pair.yRow + row) * call.n + column;
  float values[4] = {sums.x, sums.y, sums.z, sums.w};
#pragma unroll
  for (float& value : values) value = __fmul_rn(pair.alpha, value);
  if (call.bias) {
#pragma unroll
    for (int j = 0; j < 4; j++) {
      float bias = column + j < call.n ? biasOf(call, pair, row, column + j) : 0;
      values[j] = fmaf(call.beta, bias, values[j]);
    }
  }
  if (call.n % 4 == 0) {
    *reinterpret_cast<uint2*>(y) = {narrowPair<T>(values[0], values[1]),
                                    narrowPair<T>(values[2], values[3])};
    return;
  }
#pragma unroll
  for (int j = 0; j < 4; j++) {
    if (column + j < call.n) y[j] = narrow<T>(values[j]);
  }
}

enum Form {
  kWhole,   // K is whole steps, and nothing inside a step is checked.
  kFenced,  // The same with a branch before each run, or ptxas starts them all at once and spills.
  kRagged,  // Any K.
};

template <int kTiles, int kBands, int kMembers, Form kForm>
class Rows {
 public:
  INLINE Rows(const Tiled& w, bool batched, const Call& call)
      : w(w),
        batched(batched),
        call(call),
        lane(threadIdx.x),
        member(kMembers == 1 ? 0 : uniform(threadIdx.y)),
        team(uniform(threadIdx.z)),
        firstRow(call.firstRow + blockIdx.y * kRows),
        firstTile((blockIdx.x * kMembers + member) * kTiles) {
    __builtin_assume(lane < kWarp);
  }

  INLINE void multiply() {
    addSteps();
    reduce();
  }

 private:
  static constexpr u32 kRows = kBands * kBand, kColumns = kTiles * kTile;
  static constexpr u32 kSlotBytes = kRows * kRowBytes;
  static constexpr u32 kRingBytes = 2 * kSlotBytes;  // Mirrors BlockShape.java.
  // Where registers are short, the next step's records wait until half of this one's are spent.
  static constexpr bool kCrowded = kTiles * kBands > 16 || (kBands == 1 && R::kBits > 4);
  static constexpr int kRunsBeforeLoad = kCrowded ? kRuns / 2 : 0;
  static constexpr int kRunsInSum = WHOLE_STEPS && kTiles * kBands <= 12 ? kRuns : 1;

  const Tiled& w;
  bool batched;
  const Call& call;
  u32 lane, member, team, firstRow, firstTile;
  float sums[kTiles][kBands][4] = {}, unscaled[kTiles][kBands][4];

  INLINE u32 rows() const { return min(kRows, call.m - firstRow); }

  // Half a warp copies a row of x, starting with this one.
  INLINE u32 firstCopiedRow() const { return 2 * member + lane / 16; }

  INLINE void awaitTeam() const {
    if constexpr (kMembers == 1) {
      __syncwarp();
    } else {
      asm volatile("bar.sync %0, %1;" ::"r"(team + 1), "n"(kMembers * kWarp) : "memory");
    }
  }

  // Rows past M stay unwritten, since their sums are never stored. Values past K become zeros.
  INLINE void copyX(u32 slot, Address source, int step) const {
    u32 row = firstCopiedRow(), byte = lane % 16 * kPiece;
    int rowsLeft = rows() - row;
    u32 target = __cvta_generic_to_shared(rings) + slot + row * kRowBytes;
#pragma unroll
    for (int i = 0; i < kRows; i += 2 * kMembers) {
      if (i > 0) source = advance(source, call.k, 2 * kMembers * sizeof(u16));
      u32 place = target + i * kRowBytes + swizzle(row + i % kSwizzledRows, byte);
#define COPY(size) \
  "{.reg .pred p; setp.lt.s32 p, %2, %3; @p cp.async.cg.shared.global [%0], [%1], " size ";}"
      if constexpr (kForm == kRagged) {
        u32 bytes = step * kStep + byte / 2 < call.k ? kPiece : 0;
        asm volatile(COPY("16, %4")::"r"(place), "l"(source), "r"(i), "r"(rowsLeft), "r"(bytes)
                     : "memory");
      } else {
        asm volatile(COPY("16")::"r"(place), "l"(source), "r"(i), "r"(rowsLeft) : "memory");
      }
    }
  }

  INLINE Activations loadX(u32 slot, int band, int run) const {
    // In K's own order, a lane names a piece of a row for ldmatrix to hand out.
    u32 row = WHOLE_STEPS ? lane % kBand : lane / 4, part = WHOLE_STEPS ? lane / kBand : lane % 4;
    const u8* own = rings + slot + row * kRowBytes + run * 2 * R::kRun / 128 * 128 +
                    swizzle(row, run * 2 * R::kRun % 128 + part * sizeof(Activations)) +
                    band * kBand * kRowBytes;
    if constexpr (WHOLE_STEPS) {
      Activations x;
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(x.pairs[0]), "=r"(x.pairs[1]), "=r"(x.pairs[2]), "=r"(x.pairs[3])
                   : "r"(u32(__cvta_generic_to_shared(own)))
                   : "memory");
      return x;
    } else {
      return *reinterpret_cast<const Activations*>(own);
    }
  }

  INLINE void addRun(const Share (&shares)[kTiles], const Factors (&own)[kTiles][kOwnRuns],
                     u32 slot, int run) {
    Factors factors[kTiles];
    u32 a[kTiles][kMmas][4];
#pragma unroll
    for (int tile = 0; tile < kTiles; tile++) {
      factors[tile] = factorsOfRun(own[tile], run);
#pragma unroll
      for (int i = 0; i < kMmas * 4; i++) {
        a[tile][i / 4][i % 4] = shares[tile].codes.elements(run * kMmas * 4 + i, factors[tile]);
      }
    }
#pragma unroll
    for (int band = 0; band < kBands; band++) {
      Activations x = loadX(slot, band, run);
      [[maybe_unused]] float xSums[4] = {};
      if constexpr (R::kFamily == kAffine) sumActivations(xSums, x);
#pragma unroll
      for (int tile = 0; tile < kTiles; tile++) {
        float(&dots)[4] = unscaled[tile][band];
        if (run % kRunsInSum == 0) dots[0] = dots[1] = dots[2] = dots[3] = 0;
#pragma unroll
        for (int i = 0; i < kMmas; i++) {
          mma<T>(dots, a[tile][i], x.pairs[2 * i], x.pairs[2 * i + 1]);
        }
        if ((run + 1) % kRunsInSum != 0) continue;
        const Factors& f = factors[tile];
#pragma unroll
        for (int j = 0; j < 4; j++) {
          float& sum = sums[tile][band][j];
          sum = fmaf(j < 2 ? f.scale.x : f.scale.y, dots[j], sum);
          if constexpr (R::kFamily == kAffine) {
            sum = fmaf(j < 2 ? f.offset.x : f.offset.y, xSums[j % 2], sum);
          }
        }
      }
    }
  }

  INLINE void addSteps() {
    Matrices matrices(w, batched, call);
    Loader loader(w, lane);
    int step = team, teams = blockDim.z;
    // A surplus tile reads the last one again, and is never stored.
    u32 base = min(firstTile, w.tiles - 1);
    Address record =
        advance(matrices.weights + lane * R::kLaneBytes, base * w.steps + step, w.recordBytes);
    auto load = [&](Share(&shares)[kTiles]) {
      if (step >= w.steps) return;
#pragma unroll
      for (int tile = 0; tile < kTiles; tile++) {
        u32 ahead = min(tile, w.tiles - 1 - base) * w.steps;
        loader.load(shares[tile], tile > 0 ? advance(record, ahead, w.recordBytes) : record);
      }
    };
    Share shares[kTiles];
    load(shares);

    Address x = advance(matrices.x + step * kRowBytes + lane % 16 * kPiece,
                        firstRow + firstCopiedRow(), call.k * sizeof(u16));
    auto fetchX = [&](u32 slot, int wanted) {
      if (wanted < w.steps) copyX(slot, x, wanted);
      asm volatile("cp.async.commit_group;" ::: "memory");
      x = advance(x, teams, kRowBytes);
    };
    awaitEarlierKernels();
    letNextKernelStart();
    u32 slot = team * kRingBytes;
    fetchX(slot, step);
    fetchX(slot + kSlotBytes, step + teams);

    // All teams pass equally many barriers, or racecheck reports races across __syncthreads.
    int end = w.steps + (kMembers > 1 ? int(team) : 0);
#pragma unroll 1
    for (; step < end; slot ^= kSlotBytes) {
      step += teams;
      record = advance(record, teams, w.recordBytes);
      // These come before the next loads, or ptxas may make them wait for those too.
      Factors own[kTiles][kOwnRuns];
#pragma unroll
      for (int tile = 0; tile < kTiles; tile++) shares[tile].decode(own[tile], w);
      asm volatile("cp.async.wait_group 1;" ::: "memory");
      awaitTeam();
      if (kMembers > 1 && step - teams >= w.steps) break;  // The last turn has no step for it.
      Share later[kTiles];
#pragma unroll
      for (int run = 0; run < kRuns; run++) {
        if (run == kRunsBeforeLoad) load(later);
        if (kForm != kFenced || run == 0 || run * R::kRun < call.k) addRun(shares, own, slot, run);
      }
      if (kMembers > 1 && step >= end) break;
      awaitTeam();
      fetchX(slot, step + teams);
#pragma unroll
      for (int tile = 0; tile < kTiles; tile++) shares[tile] = later[tile];
    }
    if (kMembers > 1) __syncthreads();
  }

  // Adds up the teams' sums in a fixed order. Each team leaves its own where its ring was.
  INLINE void reduce() const {
    constexpr u32 kPitch = kColumns + 4;  // Keeps a warp's stores on different banks.
    static_assert(kMembers * kRows * kPitch * sizeof(float) <= kRingBytes);
    float* firstTeam = reinterpret_cast<float*>(rings) + member * kRows * kPitch;
    float* own = firstTeam + team * kRingBytes / sizeof(float) + lane % 4 * 2 * kPitch + lane / 4;
#pragma unroll
    for (int i = 0; i < kTiles * kBands * 4; i++) {
      int tile = i / 4 / kBands, band = i / 4 % kBands, j = i % 4;
      own[(band * kBand + j % 2) * kPitch + tile * kTile + j / 2 * 8] = sums[tile][band][j];
    }
    Pair pair = pairOfBlock(batched, call);
    __syncthreads();
#pragma unroll 1
    for (u32 i = team * kWarp + lane; i < rows() * kColumns / 4; i += blockDim.z * kWarp) {
      u32 row = i / (kColumns / 4), offset = i % (kColumns / 4) * 4;
      auto part = reinterpret_cast<const float4*>(firstTeam + row * kPitch + offset);
      float4 sum = {};
      u32 done = 0;
#pragma unroll 1
      do {  // Teams come in fours.
        constexpr u32 kNext = kRingBytes / sizeof(float4);
        sum = add(sum, add(add(part[0], part[kNext]), add(part[2 * kNext], part[3 * kNext])));
        part += 4 * kNext;
      } while ((done += 4) < blockDim.z);
      int column = firstTile * kTile + offset;
      if (column < call.n) finishFour(call, pair, firstRow + row, column, sum);
    }
  }
};
