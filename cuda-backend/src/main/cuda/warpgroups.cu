// Many rows of x against 4-bit records whose groups are whole steps, with Hopper's wgmma. K must be
// whole steps too.
//
// Two blocks make the same outputs and share K, which halves the x that each must fetch. A block
// is (lanes, members, teams), and the teams of both take the steps in turn. A team copies its
// steps' x and records into a ring in shared memory, and each of its warps makes one tile.
#include "mailbox.cuh"
#include "step.cuh"
#include "wgmma.cuh"

constexpr int kRows = 64;  // With 32, wgmma is no faster than rows.cuh.
constexpr int kBand = 8;
constexpr int kSlots = 4;
constexpr u32 kPiece = 16;                           // The bytes in one asynchronous copy.
constexpr u32 kMostRecordBytes = codeBytes(4) + 48;  // With zero points.

extern __shared__ __align__(1024) u8 memory[];

template <int kMembers, int kTeams>
class Warpgroups {
 public:
  INLINE Warpgroups(const Tiled& w, bool batched, const Call& call)
      : w(w),
        batched(batched),
        call(call),
        shared(*reinterpret_cast<Shared*>(memory)),
        lane(threadIdx.x),
        member(uniform(threadIdx.y)),
        team(kTeams == 1 ? 0 : uniform(threadIdx.z)),
        half(blockIdx.x % 2),
        firstRow(call.firstRow + blockIdx.y * kRows),
        tile(blockIdx.x / 2 * kMembers + member) {
    __builtin_assume(lane < kWarp);
  }

  INLINE void multiply() {
    addSteps();
    reduce();
  }

 private:
  static constexpr int kBands = kRows / kBand, kTeamBands = kBands / kTeams;
  static constexpr int kOwnBands = kTeamBands / 2;  // Those that a warp stores in the end.
  static constexpr int kTurn = 2 * kTeams;
  static constexpr int kHalfPairs = 16;  // A lane's operand registers for half a step.

  // Mirrors WarpgroupShape.java.
  struct Shared {
    u8 x[kTeams][kSlots][2][kRows][128];  // Each half of a step has its own rows.
    u8 records[kTeams][kMembers][kSlots][kMostRecordBytes];
    float4 fromOtherTeam[kTeams][kMembers][kTeams > 1 ? kTeamBands : 0][kWarp];
    Mailbox<kTeams * kMembers, kOwnBands> mailbox;
  };

  const Tiled& w;
  bool batched;
  const Call& call;
  Shared& shared;
  u32 lane, member, team, half, firstRow, tile;
  float sums[kRows / 2] = {};

  // What the next copies take, and how many steps there are from theirs to the end.
  Address nextRecord, nextX;
  int unread;

  R codes;
  Factors factors;
  u32 a[2 * kHalfPairs];

  INLINE u32 warp() const { return team * kMembers + member; }

  // Half a warp copies a row of x, starting with this one.
  INLINE u32 firstCopiedRow() const { return 2 * member + lane / 16; }

  static INLINE void copy(const u8* target, Address source, bool wanted) {
    asm volatile(
        "{.reg .pred p; setp.ne.u32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(
            u32(__cvta_generic_to_shared(target))),
        "l"(source), "r"(u32(wanted))
        : "memory");
  }

  INLINE void copyRecord(u32 slot) {
    u8* target = shared.records[team][member][slot] + lane * kPiece;
#pragma unroll
    for (u32 i = 0; i < kMostRecordBytes; i += kWarp * kPiece) {
      bool inside = i < codeBytes(4) || i + lane * kPiece < w.recordBytes;
      copy(target + i, nextRecord + i, unread > 0 && inside);
    }
    nextRecord = advance(nextRecord, kTurn, w.recordBytes);
  }

  // Rows past M stay unwritten, since their sums are never stored.
  INLINE void copyX(u32 slot) {
    u32 row = firstCopiedRow();
    u8* target = shared.x[team][slot][lane / 8 % 2][row] + (lane ^ row) % 8 * kPiece;
    int rowsLeft = min(kRows, call.m - firstRow) - row;
#pragma unroll
    for (int i = 0; i < kRows; i += 2 * kMembers) {
      Address source = i > 0 ? advance(nextX, call.k, i * sizeof(u16)) : nextX;
      copy(target + i * 128, source, unread > 0 && i < rowsLeft);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
    nextX += kTurn * kRowBytes;
    unread -= kTurn;
  }

  INLINE void decodeHalf(int index) {
#pragma unroll
    for (int i = 0; i < kHalfPairs; i++) {
      a[index * kHalfPairs + i] = codes.elements(index * kHalfPairs + i, factors);
      pin(a[index * kHalfPairs + i]);
    }
  }

  // Past the last step this reads what a slot happens to hold, which is never used.
  INLINE void beginStep(u32 slot) {
    asm volatile("cp.async.wait_group %0;" ::"n"(kSlots - 2) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    const u8* record = shared.records[team][member][slot];
    auto vectors = reinterpret_cast<const uint4*>(record) + lane;
    uint4 both[2] = {vectors[0], vectors[kWarp]};
    memcpy(codes.words, both, sizeof both);
    const u8* scales = record + codeBytes(4);
    factors = R::factors(w, {reinterpret_cast<const u32*>(scales)[lane / 4],
                             record[max(w.zerosOffset, codeBytes(4)) + lane / 4]});
    decodeHalf(0);
  }

  INLINE void multiplyHalf(float (&dots)[kRows / 2], u32 slot, int index) const {
    auto x = swizzledRows(__cvta_generic_to_shared(shared.x[team][slot]));
    beginProducts();
#pragma unroll
    for (int i = 0; i < 4; i++) {
      u32 bytes = index * kRows * 128 + i * 32;
      wgmma<T>(dots, a + index * kHalfPairs + 4 * i, x + bytes / 16, index + i > 0);
    }
    commitProducts();
  }

  INLINE void addSteps() {
    Matrices matrices(w, batched, call);
    u32 first = half * kTeams + team;
    unread = w.steps - first;
    // A surplus tile reads the last one again, and is never stored.
    nextRecord = advance(matrices.weights + lane * kPiece, min(tile, w.tiles - 1) * w.steps + first,
                         w.recordBytes);
    copyRecord(0);
    nextX = advance(matrices.x + first * kRowBytes + lane % 16 * kPiece,
                    firstRow + firstCopiedRow(), call.k * sizeof(u16));
    shared.mailbox.open(warp());
    awaitEarlierKernels();
    letNextKernelStart();
    copyX(0);
#pragma unroll
    for (int slot = 1; slot < kSlots - 1; slot++) {
      copyRecord(slot);
      copyX(slot);
    }

    // The tensor cores run behind: each half of a step is decoded while they have the other.
    u32 slot = 0;
    beginStep(slot);
#pragma unroll 1
    for (int left = w.steps - half * kTeams; left > 0; left -= kTurn) {
      // All teams pass equally many barriers, or racecheck reports races across __syncthreads.
      asm volatile("bar.sync %0, %1;" ::"r"(team + 1), "n"(kMembers * kWarp) : "memory");
      if (kTeams > 1 && left <= team) break;
      float dots[kRows / 2];
      multiplyHalf(dots, slot, 0);
      decodeHalf(1);
      multiplyHalf(dots, slot, 1);
      u32 spent = (slot + kSlots - 1) % kSlots;
      copyRecord(spent);
      copyX(spent);
      slot = (slot + 1) % kSlots;
      float2 scale = factors.scale;
      awaitProducts<1>();
      beginStep(slot);
      awaitProducts<0>();
#pragma unroll
      for (int i = 0; i < kRows / 2; i++) {
        pin(dots[i]);
        sums[i] = fmaf(i % 4 < 2 ? scale.x : scale.y, dots[i], sums[i]);
      }
    }
  }

  // Band `index` of the lower or the upper half of `bands`.
  template <int kCount>
  static INLINE float4 ofHalf(const float4 (&bands)[kCount], bool upper, int index) {
    float4 low = bands[index], high = bands[kCount / 2 + index];
    return {upper ? high.x : low.x, upper ? high.y : low.y, upper ? high.z : low.z,
            upper ? high.w : low.w};
  }

  // Two teams, and then the two blocks, each keep half of the bands and hand over the others.
  INLINE void reduce() const {
    float4 all[kBands], bands[kTeamBands];
    memcpy(all, sums, sizeof all);
    if constexpr (kTeams > 1) {
#pragma unroll
      for (int i = 0; i < kTeamBands; i++) {
        shared.fromOtherTeam[1 - team][member][i][lane] = ofHalf(all, !team, i);
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; i < kTeamBands; i++) {
        bands[i] = add(ofHalf(all, team, i), shared.fromOtherTeam[team][member][i][lane]);
      }
    } else {
      memcpy(bands, all, sizeof all);
    }
    float4 others[kOwnBands];
#pragma unroll
    for (int i = 0; i < kOwnBands; i++) others[i] = ofHalf(bands, !half, i);
    Pair pair = pairOfBlock(batched, call);
    shared.mailbox.swap(others, warp(), 1 - half);

    u32 row = firstRow + (team * kTeamBands + half * kOwnBands) * kBand + lane % 4 * 2;
    u32 column = tile * kTile + lane / 4;
    float values[kOwnBands * 4];
#pragma unroll
    for (int i = 0; i < kOwnBands; i++) {
      float4 sum = add(ofHalf(bands, half, i), others[i]);
      memcpy(values + 4 * i, &sum, sizeof sum);
    }
    finishFragments(values, pair, row, column);
    shared.mailbox.close();
  }

  // What `finish` does, for a lane's outputs from (row, column) on, with one branch for the bias.
  INLINE void finishFragments(float (&values)[kOwnBands * 4], const Pair& pair, u32 row,
                              u32 column) const {
    auto down = [](int i) { return i / 4 * kBand + i % 2; };
    auto across = [](int i) { return i / 2 % 2 * 8; };
    auto inside = [&](int i) { return row + down(i) < call.m && column + across(i) < call.n; };
#pragma unroll
    for (float& value : values) value = __fmul_rn(pair.alpha, value);
    if (call.bias) {
#pragma unroll
      for (int i = 0; i < kOwnBands * 4; i++) {
        float bias = inside(i) ? biasOf(call, pair, row + down(i), column + across(i)) : 0;
        values[i] = fmaf(call.beta, bias, values[i]);
      }
    }
    u16* y = static_cast<u16*>(call.y) + (pair.yRow + row) * call.n + column;
#pragma unroll
    for (int i = 0; i < kOwnBands * 4; i++) {
      if (inside(i)) y[i64(down(i)) * call.n + across(i)] = narrow<T>(values[i]);
    }
  }
};

// Mirrors WarpgroupShape.java.
#define ENTRY(name, members, teams)                                                           \
  extern "C" __global__ void __cluster_dims__(2, 1, 1)                                        \
      __launch_bounds__(members * teams * kWarp, 1) name(const Tiled w, u32 batched,          \
                                                         const Call call) {                   \
    Warpgroups<members, teams>(w, batched, call).multiply();                                  \
  }

ENTRY(pair_64x64, 4, 2)
ENTRY(pair_64x128, 8, 1)
ENTRY(pair_64x192, 12, 1)
