// The repacked form of quantized weights for fp32 arithmetic, which holds whatever tensor cores
// cannot take exactly. FmaPacker.java writes it.
//
// Lane 4c + q owns a quad of outputs, from 4q on, in a chunk of K, from 16c on. Its codes are one
// bit stream, with the quad's four side by side for each k. A group has an entry for each quad.
#pragma once
#include "codes.cuh"

constexpr int kQuad = 4;
constexpr int kChunk = 16;

// What a code stands for.
enum Element : int {
  kInteger,  // Itself, less a constant.
  kTable,    // One of the floats that precede its matrix's records.
  kE4m3,
};

// What follows a quad's scales.
enum Shift : int { kNone, kOffsets, kZeroPoints };

constexpr int kTableBytes = 128;

// Mirrors FmaPacker.java.
struct Packed {
  const u8* data;  // For each matrix a table, then [tiles, steps] records.
  int tiles, steps;
  int recordBytes;
  int groupShift;  // A group is 2^groupShift chunks.
  Shift shift;
  float addends[kQuad];  // What takes each output's decoded integer to its value.
};

// A float whose last place is 1: a code put into its significand is added to it.
constexpr u32 kMagicBits = 0x4b000000;

template <Element kElement, int kBits>
struct Elements : Codes<kBits> {
  // `entry` is the lane's own of the table.
  INLINE float at(int k, int output, const Packed& w, float entry) const {
    if constexpr (kElement == kTable) {
      return __shfl_sync(kAllLanes, entry, from((k * kQuad + output) * kBits, kBits), 1 << kBits);
    } else if constexpr (kElement == kE4m3) {
      // Two codes' fields go to the low ends of f16 exponents, and a product restores the bias.
      u32 tops = output % 2 ? this->words[k] : this->words[k] << 8;
      u32 pair = maskOr(tops, 0x80008000, tops >> 1 & 0x3f803f80);
      asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(0x5c005c00));
      return output / 2 ? widenPair<kF16>(pair).y : widenPair<kF16>(pair).x;
    } else if constexpr (kBits == 8) {
      u32 biased = __byte_perm(this->words[k], kMagicBits, 0x7650 + output);
      return __fadd_rn(__uint_as_float(biased), w.addends[output]);
    } else {
      // As many codes as a significand holds are masked where they lie, after one shift.
      constexpr int kTogether = kBits <= 5 ? 4 : 2;
      int place = output % kTogether * kBits;
      u32 window = from((k * kQuad + output) * kBits - place, kTogether * kBits);
      u32 biased = maskOr(window, ((1 << kBits) - 1) << place, kMagicBits - (place << 23));
      return __fadd_rn(__uint_as_float(biased), w.addends[output]);
    }
  }

 private:
  // At least `count` bits of the stream, from `bit` on.
  INLINE u32 from(int bit, int count) const {
    const u32* word = this->words + bit / 32;
    return bit % 32 + count <= 32 ? word[0] >> bit % 32 : __funnelshift_r(word[0], word[1], bit);
  }
};

// A quad's four scales and then, if kShifts allows and the records have them, its four shifts.
template <bool kShifts>
class Factors {
 public:
  static INLINE bool shifted(const Packed& w) { return kShifts && w.shift != kNone; }

  // Where a quad's entry for a group lies, from the end of the codes.
  static INLINE u32 entry(const Packed& w, u32 group, u32 quad) {
    return (4 * group + quad) * (kQuad * u32(sizeof(float)) << shifted(w));
  }

  INLINE void load(const Packed& w, Address entry) {
    loadWords<kQuad>(words, entry);
    if constexpr (kShifts) {
      if (shifted(w)) loadWords<kQuad>(words + kQuad, entry + kQuad * sizeof(float));
    }
  }

  INLINE float scale(int output) const { return __uint_as_float(words[output]); }

  INLINE float shift(int output) const { return __uint_as_float(words[kShifts * kQuad + output]); }

 private:
  u32 words[kQuad << kShifts];
};
