// The repacked form of weights whose elements are bytes and whose scales are f16, for the integer
// tensor cores. BytePacker.java writes it.
//
// Lane 4g + t owns outputs g and g + 8, at the four values of K from 4t on in each chunk of 16.
// Those are 16 fours: chunk by chunk, and in each the two outputs. Each byte of its words is part
// of a bit stream of its own, so one shift and one mask yield a four. Codes for a table lie so in
// nibbles, and yield two fours. Other codes are in two's complement, unless there are offsets.
//
// After the codes come, each for g = 0 to 7 and with the two outputs side by side: the runs'
// scales; the f16s that multiply scales and offsets which are bytes; and the runs' offsets.
#pragma once
#include "digits.cuh"

// Mirrors BytePacker.java.
struct Bytes {
  const u8* data;  // [matrices, tiles, steps] records
  int tiles, steps;
  float unit;    // What a product of a byte and a sub-scale stands for: a signed power of two.
  u32 table[4];  // Signed bytes.
};

template <bool kTable, int kBits, int kRun, bool kSubScales, bool kOffsets>
class ByteRecord {
 public:
  static constexpr int kRuns = kStep / kRun;
  // Lane 4g + t applies the offsets of these many runs, from t * kOwnRuns on.
  static constexpr int kOwnRuns = kOffsets ? kRuns / 4 : 0;

 private:
  static constexpr int kFactorBytes = kRuns * 2 * (kSubScales ? 1 : 2);
  static constexpr int kHalfBytes = kSubScales ? 4 << kOffsets : 0;
  static constexpr int kHalvesAt = codeBytes(kBits) + 8 * kFactorBytes;
  static constexpr int kOffsetsAt = kHalvesAt + 8 * kHalfBytes;

 public:
  static constexpr int kBytes = kOffsetsAt + 8 * kFactorBytes * kOffsets;

  INLINE void load(const Bytes&, Address record) {
    u32 lane = threadIdx.x;
    codes.load(record + lane * Codes<kBits>::kLaneBytes);
    loadWords<kFactorBytes / 4>(scales, record + codeBytes(kBits) + lane / 4 * kFactorBytes);
    if constexpr (kSubScales) {
      loadWords<kHalfBytes / 4>(halves, record + kHalvesAt + lane / 4 * kHalfBytes);
    }
    if constexpr (kOffsets) {
      offsets = loadBytes<kFactorBytes / 4>(record + kOffsetsAt + lane * (kFactorBytes / 4));
    }
  }

  // The step's sums for outputs g (x) and g + 8 (y), in the unit of the lane's digit.
  INLINE float2 multiply(const Bytes& w, const Digits& x) const {
    [[maybe_unused]] int whole[4] = {};
    float2 sum = {};
#pragma unroll
    for (int run = 0; run < kRuns; run++) {
      int d[4] = {};
      multiplyRun(d, w, x, run);
      if constexpr (kSubScales) {
#pragma unroll
        for (int j = 0; j < 4; j++) whole[j] += d[j] * byteOf(scales[run / 2], run % 2 * 2 + j / 2);
      } else {
        float2 scale = widenPair<kF16>(scales[run]);
        sum = {fmaf(scale.x, joinBytes(d[0], d[1]), sum.x),
               fmaf(scale.y, joinBytes(d[2], d[3]), sum.y)};
      }
    }
    if constexpr (kSubScales) {
      // These are too large to be joined as integers.
      float2 scale = widenPair<kF16>(halves[0]);
      sum = {__fmul_rn(scale.x, fmaf(whole[1], 256, whole[0])),
             __fmul_rn(scale.y, fmaf(whole[3], 256, whole[2]))};
    }
    return kOffsets ? sum : float2{__fmul_rn(sum.x, w.unit), __fmul_rn(sum.y, w.unit)};
  }

  INLINE float2 offset(int ownRun) const {
    if constexpr (!kSubScales) return widenPair<kF16>(offsets);
    float2 half = widenPair<kF16>(halves[1]);
    return {__fmul_rn(half.x, byteOf(offsets, 2 * ownRun)),
            __fmul_rn(half.y, byteOf(offsets, 2 * ownRun + 1))};
  }

 private:
  Codes<kBits> codes;
  u32 scales[kFactorBytes / 4], halves[2], offsets;

  // Two pipes share this work.
  static INLINE int byteOf(u32 word, int index) {
    return kTable && index < 2 ? __dp4a(int(word), 1 << 8 * index, 0)
                               : permute(word, 0, 0x8880 + 0x1111 * index);
  }

  INLINE void multiplyRun(int (&d)[4], const Bytes& w, const Digits& x, int run) const {
    constexpr int kK = kRun == 16 ? 16 : 32;
#pragma unroll
    for (int i = 0; i < kRun / kK; i++) {
      int chunk = (run * kRun + i * kK) / 16;
      u32 a[kK / 8];
#pragma unroll
      for (int j = 0; j < kK / 8; j++) a[j] = four(w, 2 * chunk + j);
      mmaBytes<kK, !kOffsets>(d, a, x.chunks + chunk);
    }
  }

  // Code `index` of each stream, where the streams are kWidth bits wide, moved to bit kPlace.
  template <int kWidth, int kPlace>
  INLINE u32 codesAt(int index) const {
    constexpr u32 kEach = ~0u / ((1 << kWidth) - 1) << kPlace;
    const u32* word = codes.words + index * kBits / kWidth;
    if (kBits == kWidth) return *word;
    int shift = index * kBits % kWidth, here = min(kBits, kWidth - shift);
    u32 low = maskOr(shiftLeft(word[0], kPlace - shift), kEach * ((1 << here) - 1), 0);
    if (here == kBits) return low;
    return maskOr(word[1] << (kPlace + here), kEach * ((1 << kBits) - (1 << here)), low);
  }

  INLINE u32 four(const Bytes& w, int index) const {
    // A signed code goes to the top of its byte, which extends no sign.
    if constexpr (!kTable) return codesAt<8, kOffsets ? 0 : 8 - kBits>(index);
    u32 eight = codesAt<4, 0>(index / 2), shift = index % 2 * 16;
    if constexpr (kBits == 3) return permute(w.table[0], w.table[1], eight >> shift);
    // A permutation picks among eight bytes, so a third one picks between the table's halves.
    u32 inHalf = (eight & 0x77777777) >> shift;
    return permute(permute(w.table[0], w.table[1], inHalf), permute(w.table[2], w.table[3], inHalf),
                   maskOr(eight >> 1, 0x44444444, 0x32103210) >> shift);
  }
};
