// Quantized products on the integer tensor cores, for x of any type. Compiled once for each kind
// of record. K must be a multiple of 16.
#include "byte_record.cuh"
#include "sweep.cuh"

using R = ByteRecord<TABLE, BITS, RUN, SUB_SCALES, OFFSETS>;

class ByteKind {
 public:
  using Weights = Bytes;
  using Share = R;
  using Sums = float2;
  using Values = float[4];  // Until they are prepared, 16-bit values fill the first two.

  struct Operand {
    Digits digits;
    float ownRuns[2];  // What the offsets multiply.
  };

  static constexpr int kHeaderBytes = 0;

  static INLINE u32 recordBytes(const Bytes&) { return R::kBytes; }

  static INLINE u32 placeOfLane() { return 4 * threadIdx.x; }

  INLINE ByteKind(const Bytes& w, Address, Type type, u32 warp)
      : w(w), type(type), splitter(warp) {}

  INLINE void load(Values& values, Address own, bool inside) const {
    u32 words[4] = {};
    if (inside && type == kF32) loadWords<4>(words, own);
    if (inside && type != kF32) loadWords<2>(words, own);
    memcpy(values, words, sizeof values);
  }

  INLINE bool prepare(Operand& x, Values& values, bool again) const {
    if (type != kF32 && !again) {
      u32 first = __float_as_uint(values[0]), second = __float_as_uint(values[1]);
      float2 low = type == kF16 ? widenPair<kF16>(first) : widenPair<kBf16>(first);
      float2 high = type == kF16 ? widenPair<kF16>(second) : widenPair<kBf16>(second);
      values[0] = low.x, values[1] = low.y, values[2] = high.x, values[3] = high.y;
    }
    if constexpr (OFFSETS) {
      float own = __fadd_rn(__fadd_rn(values[0], values[1]), __fadd_rn(values[2], values[3]));
      float sum = sumLanes<RUN / 4>(again ? 0 : own);
#pragma unroll
      for (int i = 0; i < R::kOwnRuns; i++) {
        x.ownRuns[i] = __shfl_sync(kAllLanes, sum, 8 * threadIdx.x + 4 * i);
      }
    }
    return splitter.split(x.digits, values);
  }

  INLINE void keepRest(Values& values) const { splitter.keepRest(values); }

  INLINE void add(float2& sum, const R& record, const Operand& x) const {
    float2 step = record.multiply(w, x.digits);
    sum = {fmaf(step.x, x.digits.unit, sum.x), fmaf(step.y, x.digits.unit, sum.y)};
#pragma unroll
    for (int i = 0; i < R::kOwnRuns; i++) {
      float2 offset = record.offset(i);
      sum = {fmaf(offset.x, x.ownRuns[i], sum.x), fmaf(offset.y, x.ownRuns[i], sum.y)};
    }
  }

 private:
  const Bytes& w;
  Type type;
  Splitter splitter;
};

// Mirrors SweepShape.java. A multiprocessor has registers for `warps` of an entry.
#define ENTRY(name, rows, tiles, warps, isBatch)                            \
  extern "C" __global__ void __launch_bounds__(warps * kWarp, 1)            \
      name(const Bytes w, Type type, u32 batched, const Call call) {        \
    Sweep<ByteKind, rows, tiles, warps>(w, type, isBatch, call).multiply(); \
  }

ENTRY(sweep_1x16, 1, 1, 32, false)
ENTRY(sweep_1x32, 1, 2, (BITS > 4 ? 24 : 32), false)
ENTRY(sweep_1x48, 1, 3, 24, false)
ENTRY(sweep_1x80, 1, 5, 20, false)
ENTRY(sweep_1x96, 1, 6, 16, false)
ENTRY(sweep_4x16, 4, 1, 16, batched)
ENTRY(sweep_4x32, 4, 2, 16, batched)
ENTRY(sweep_batch, 1, 1, 32, true)
