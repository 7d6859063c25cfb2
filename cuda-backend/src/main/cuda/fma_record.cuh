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
  kNibble,   // The same for 4 bits, where that constant is 0.
  kTable,    // One of the floats that precede its matrix's records.
  kE4m3,
};

// What an entry holds for each output.
enum Factor : int {
  kFloat,
  kHalf,
  kByte,  // A signed integer, which multiplies an f16 that serves the whole record.
};

// What follows a quad's scales, in the same form. Only floats leave this open until the launch.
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

// One instruction, which the compiler does not find for a shift and a cast.
INLINE float signedByte(u32 word, int index) {
  float value;
  asm("{.reg .s32 whole; bfe.s32 whole, %1, %2, 8; cvt.rn.f32.s32 %0, whole;}"
      : "=f"(value)
      : "r"(word), "r"(8 * index));
  return value;
}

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
      // The unit that converts integers is slow but idle, and takes three codes in sixteen.
      if (kElement == kNibble && output % 2 == 0 && k / 2 % 3 == 0) {
        return signedByte(this->words[k / 2] & 0x0f0f0f0f, k % 2 * 2 + output / 2);
      }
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

template <int kWords>
INLINE void loadWords(u32* v, Address address) {
  if constexpr (kWords == 4) {
    asm volatile("ld.global.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(v[0]), "=r"(v[1]), "=r"(v[2]), "=r"(v[3])
                 : "l"(address)
                 : "memory");
  } else if constexpr (kWords == 2) {
    asm volatile("ld.global.v2.u32 {%0,%1}, [%2];"
                 : "=r"(v[0]), "=r"(v[1])
                 : "l"(address)
                 : "memory");
  } else {
    v[0] = loadBytes<4>(address);
  }
}

// A quad's four scales and then, if kShifts allows and the records have them, its four shifts.
template <Factor kFactor, bool kShifts>
class Factors {
 public:
  static INLINE bool shifted(const Packed& w) {
    return kShifts && (kFactor != kFloat || w.shift != kNone);
  }

  // Where a quad's entry for a group lies, from the end of the codes. The f16s that bytes multiply
  // come first.
  static INLINE u32 entry(const Packed& w, u32 group, u32 quad) {
    u32 bytes = kQuad * (kFactor == kFloat ? 4 : kFactor == kHalf ? 2 : 1) << shifted(w);
    return (kFactor == kByte ? halves(4) : 0) + (4 * group + quad) * bytes;
  }

  static INLINE u32 halves(u32 quad) { return quad * kCount * sizeof(u16); }

  INLINE void load(const Packed& w, Address entry, Address halves) {
    if constexpr (kFactor == kFloat) {
      loadWords<4>(words, entry);
      if constexpr (kShifts) {
        if (shifted(w)) loadWords<4>(words + 4, entry + 16);
      }
    } else {
      loadWords<kCount / 2>(words, kFactor == kHalf ? entry : halves);
      if constexpr (kFactor == kByte) loadWords<kCount / 4>(words + kCount / 2, entry);
    }
  }

  INLINE float scale(int output) const { return at(output); }

  INLINE float shift(int output) const { return at(kShifts * kQuad + output); }

 private:
  static constexpr int kCount = kQuad << kShifts;

  u32 words[kFactor == kFloat ? kCount : kFactor == kHalf ? kCount / 2 : 3 * kCount / 4];

  INLINE float at(int i) const {
    if constexpr (kFactor == kFloat) {
      return __uint_as_float(words[i]);
    } else {
      float2 pair = widenPair<kF16>(words[i / 2]);
      float half = i % 2 ? pair.y : pair.x;
      if constexpr (kFactor == kHalf) {
        return half;
      } else {
        return __fmul_rn(half, signedByte(words[kCount / 2 + i / 4], i % 4));
      }
    }
  }
};
