// One row of x against 4-bit records whose groups are whole steps, on the integer tensor cores.
// That takes under half of one_row.cuh's instructions for each record, once x is in digits.
//
// The low nibbles of a lane's word are output g's codes for a chunk, and the high ones those of
// g + 8, for the values 2t, 2t + 8, 2t + 1 and 2t + 9.
#pragma once
#include "digits.cuh"
#include "step.cuh"

class WholeStepKind {
 public:
  using Weights = Tiled;
  using Sums = float2;
  using Values = float[4];  // Until they are prepared, they fill the first two.

  struct Share : ::Share {
    INLINE void load(const Tiled& w, Address record) {
      Loader(w, threadIdx.x).load(*this, record + threadIdx.x * R::kLaneBytes);
    }
  };

  struct Operand {
    Digits digits;
    int negatedSum;  // What the zero points multiply.
  };

  static constexpr int kHeaderBytes = 0;

  static INLINE u32 recordBytes(const Tiled& w) { return w.recordBytes; }

  static INLINE u32 placeOfLane() { return threadIdx.x / 4 * 16 + threadIdx.x % 4 * 2; }

  INLINE WholeStepKind(const Tiled& w, Address, Type, u32 warp) : w(w), splitter(warp) {}

  // K is whole steps.
  INLINE void load(Values& values, Address own, bool) const {
    values[0] = __uint_as_float(loadBytes<4>(own));
    values[1] = __uint_as_float(loadBytes<4>(own + 8 * sizeof(u16)));
  }

  INLINE bool prepare(Operand& x, Values& values, bool again) const {
    if (!again) {
      float2 low = widenPair<T>(__float_as_uint(values[0]));
      float2 high = widenPair<T>(__float_as_uint(values[1]));
      values[0] = low.x, values[1] = high.x, values[2] = low.y, values[3] = high.y;
    }
    bool more = false;
    if constexpr (T == kF16) {
      splitter.splitHalves(x.digits, values);
    } else {
      more = splitter.split(x.digits, values);
    }
    constexpr u32 kMinusOnes[4] = {~0u, ~0u, ~0u, ~0u};
    int d[4] = {};
#pragma unroll
    for (int i = 0; i < kChunks; i += 2) mmaBytes<32, true>(d, kMinusOnes, x.digits.chunks + i);
    x.negatedSum = joinBytes(d[0], d[1]);
    return more;
  }

  INLINE void keepRest(Values& values) const { splitter.keepRest(values); }

  INLINE void add(float2& sum, const Share& share, const Operand& x) const {
    int d[4] = {};
#pragma unroll
    for (int i = 0; i < kChunks; i += 2) {
      constexpr u32 kLow = 0x0f0f0f0f;
      const u32* words = share.codes.words + i;
      u32 a[4] = {words[0] & kLow, words[0] & ~kLow, words[1] & kLow, words[1] & ~kLow};
      mmaBytes<32, false>(d, a, x.digits.chunks + i);
    }
    Entry entry = share.own[0];
    int zeros = w.zerosOffset ? entry.offsets : w.defaultZero * 0x11;
    int first = joinBytes(d[0], d[1]) + (zeros & 15) * x.negatedSum;
    int second = (joinBytes(d[2], d[3]) >> 4) + (zeros >> 4) * x.negatedSum;
    float2 scale = widenPair<T>(entry.scales);
    sum = {fmaf(scale.x, __fmul_rn(first, x.digits.unit), sum.x),
           fmaf(scale.y, __fmul_rn(second, x.digits.unit), sum.y)};
  }

 private:
  const Tiled& w;
  Splitter splitter;
};
