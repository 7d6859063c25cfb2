// Reads a lane's share of a record (see tiles.cuh). Elements come out in the activation type, where
// each is exact; their factors come out in fp32.
#pragma once
#include "tiles.cuh"

INLINE constexpr u32 twice(u32 half) { return half * 0x10001; }

template <Type T>
INLINE u32 fmaPair(u32 a, u32 b, u32 c) {
  u32 result;
  if constexpr (T == kF16) {
    asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  } else {
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  }
  return result;
}

// The stored factors of one run: pairs of scales, and of offsets or zero points.
struct Entry {
  u32 scales, offsets;
};

// The factors of one run, for outputs g (x) and g + 8 (y).
struct Factors {
  float2 scale, offset;
  uint2 addend;  // What takes a decoded pair of integers to code - zero point.
};

template <Type kT, Family kF, int kB, int kR>
struct Record : Codes<kB> {
  static constexpr Type kType = kT;
  static constexpr Family kFamily = kF;
  static constexpr int kBits = kB;
  static constexpr int kRun = kR;
  static constexpr int kMantissa = kType == kF16 ? 10 : 7;
  static constexpr int kBias = kType == kF16 ? 15 : 127;
  static constexpr u32 kOnes = kBias * 0x10001u << kMantissa;
  // The power of two whose last place is 1: a code put into its significand is added to it.
  static constexpr u32 kMagic = (kBias + kMantissa) * 0x10001u << kMantissa;
  // In f16, output g + 8's 4-bit codes are decoded where they lie, at bit 4, which saves a shift.
  static constexpr int kOddPlace = kType == kF16 && kBits == 4 ? 4 : 0;
  static constexpr u32 kSigns = 0x80008000;
  static constexpr bool kIntegers = kFamily == kZeroPoint || kFamily == kAffine;
  static constexpr bool kE2m1InBytes = !kIntegers && kBits == 4 && kType == kF16;
  static constexpr float kSmall = kIntegers ? 1 << (kMantissa - 1) : kE2m1InBytes ? 1 << 14 : 1;

  static constexpr int kScaleBytes = kFamily == kAffine ? 8 : kFamily == kZeroPoint ? 4 : 2;
  static constexpr int kZeroBytes = zeroBits(kBits) / 4;

  using Codes<kB>::words;

  static INLINE Entry loadEntry(Address scales, Address zeros) {
    Entry entry = {};
    if constexpr (kFamily == kAffine) {
      asm volatile("ld.global.v2.u32 {%0,%1}, [%2];"
                   : "=r"(entry.scales), "=r"(entry.offsets)
                   : "l"(scales)
                   : "memory");
    } else {
      entry.scales = loadBytes<kScaleBytes>(scales);
      if constexpr (kFamily == kZeroPoint) entry.offsets = loadBytes<kZeroBytes>(zeros);
    }
    return entry;
  }

  static INLINE Factors factors(const Tiled& w, Entry entry) {
    if constexpr (kFamily == kZeroPoint) {
      u32 zeros = zeroPoints(w, entry);
      return {widenPair<kType>(entry.scales),
              {},
              {addend(zeros, 0, 0), addend(zeros, zeroBits(kBits), kOddPlace)}};
    } else if constexpr (kFamily == kAffine) {
      u32 sign = flipsTopBit(kType, kFamily, kBits) ? 0 : kSigns;
      return {widenPair<kType>(entry.scales),
              widenPair<kType>(entry.offsets),
              {kMagic | sign, magic(kOddPlace) | sign}};
    } else if constexpr (kFamily == kMx) {
      return {{e8m0(entry.scales & 0xff), e8m0(entry.scales >> 8)}};
    } else {
      // Moved into an f16, an E4M3 code is 256 times too small, which the factor makes up for.
      u32 spread = __byte_perm(entry.scales, 0, 0x1404);
      float2 small = widenPair<kF16>(maskOr(spread, kSigns, (spread >> 1) & twice(0x3f80)));
      return {{fmaf(small.x, w.scaleFactor, __fmul_rn(small.x, w.scaleFactorRest)),
               fmaf(small.y, w.scaleFactor, __fmul_rn(small.y, w.scaleFactorRest))}};
    }
  }

  // Two neighbours along K, of output g if `pair` is even and of g + 8 if it is odd.
  INLINE u32 elements(int pair, const Factors& factors) const {
    int shift = pair * kBits % 16;
    u32 word = words[pair * kBits / 16];
    if constexpr (kFamily == kMx || kFamily == kNv) {
      // The code's fields go to the low end of the exponent, and a product restores the bias.
      constexpr int kPlace = kMantissa - (kBits == 4 ? 1 : 3);
      constexpr u32 kRebias = twice(2 * kBias - (kBits == 4 ? 1 : 7)) << kMantissa;
      u32 magnitude = shiftLeft(word, kPlace - shift) & twice(((1 << (kBits - 1)) - 1) << kPlace);
      return fmaPair<kType>(maskOr(word << (16 - kBits - shift), kSigns, magnitude), kRebias, 0);
    } else {
      u32 biased;
      if constexpr (flipsTopBit(kType, kFamily, kBits)) {
        // 128 plus the low bits, less 128 or 256 by the flipped top bit, is the code less 128.
        biased = fmaPair<kType>(maskOr(word >> shift, twice(0x7f), kMagic), kOnes,
                                maskOr(word >> shift, twice(0x80), kMagic | kSigns));
      } else {
        int here = min(kBits, 16 - shift);
        int place = pair % 2 * kOddPlace;
        biased = maskOr(word >> (shift - place), twice(((1 << here) - 1) << place), magic(place));
        if (here < kBits) {
          u32 rest = twice((1 << kBits) - (1 << here));
          biased = maskOr(words[pair * kBits / 16 + 1] << here, rest, biased);
        }
      }
      return fmaPair<kType>(biased, kOnes, pair % 2 ? factors.addend.y : factors.addend.x);
    }
  }

  // What `elements` gives, kSmall times smaller, in fewer instructions. Read as a float, a low byte
  // is that many of the least subnormal, so the codes in it are masked where they lie.
  INLINE u32 smallElements(int pair, uint2 addend) const {
    if constexpr (kE2m1InBytes) return smallE2m1(pair);
    if constexpr (!kIntegers) return elements(pair, {});
    int shift = pair * kBits % 16;
    int place = shift % 8 + kBits <= 8 ? shift % 8 : 0;
    int here = min(kBits, 16 - shift);
    u32 word = words[pair * kBits / 16] >> (shift - place);
    if (flipsTopBit(kType, kFamily, kBits)) word ^= twice(0x80);
    u32 codes = word & twice(((1 << here) - 1) << place);
    if (here < kBits) {
      u32 rest = twice((1 << kBits) - (1 << here));
      codes = maskOr(words[pair * kBits / 16 + 1] << here, rest, codes);
    }
    return fmaPair<kType>(codes, lift(place), pair % 2 ? addend.y : addend.x);
  }

  // What takes the zero points off smallElements, for outputs g and g + 8.
  static INLINE uint2 smallAddend(const Tiled& w, Entry entry) {
    if constexpr (kFamily != kZeroPoint) return {kSigns, kSigns};
    u32 zeros = zeroPoints(w, entry), mask = twice((1 << kBits) - 1);
    return {fmaPair<kType>(zeros & mask, lift(0) | kSigns, kSigns),
            fmaPair<kType>((zeros >> zeroBits(kBits)) & mask, lift(0) | kSigns, kSigns)};
  }

 private:
  // An E2M1 code fits in the high byte of an f16, so four are moved into place at once.
  INLINE u32 smallE2m1(int pair) const {
    u32 word = words[pair / 4], result;
    u32 signs = pair % 2 ? word : word << 4, magnitudes = pair % 2 ? word >> 3 : word << 1;
    asm("lop3.b32 %0, %1, %2, 0x80808080, 0xe4;" : "=r"(result) : "r"(signs), "r"(magnitudes));
    return (pair % 4 < 2 ? result << 8 : result) & twice(0x8e00);
  }

  // kMagic for a code that starts at bit `place` of the significand.
  static INLINE u32 magic(int place) { return kMagic - (twice(place) << kMantissa); }

  // Takes an integer that starts at bit `place` of the significand to 1 / kSmall of its value.
  static INLINE u32 lift(int place) { return twice(2 * kBias - place) << kMantissa; }

  // Both of an entry's zero points, in each half of a word.
  static INLINE u32 zeroPoints(const Tiled& w, Entry entry) {
    return entry.offsets * (w.zerosOffset ? 0x10001 : 0) +
           twice(w.defaultZero * (1 + (1 << zeroBits(kBits))));
  }

  static INLINE u32 addend(u32 zeros, int shift, int place) {
    if constexpr (flipsTopBit(kType, kFamily, kBits)) {
      float biased = __uint_as_float(maskOr(zeros >> shift, 0xff, 0x4b000000));  // 2^23 + zero
      return __byte_perm(__float_as_uint(__fsub_rn(0x1p23f + 128, biased)), 0, 0x3232);
    } else {
      u32 mask = twice(((1 << kBits) - 1) << place);
      return maskOr(zeros >> (shift - place), mask, magic(place) | kSigns);
    }
  }

  // Code 0 is a subnormal, and 255 is infinity.
  static INLINE float e8m0(u32 code) { return __uint_as_float(max(code << 23, 1u << 22)); }
};
