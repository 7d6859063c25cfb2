// What the repacked forms of quantized weights share. A record holds kTile outputs by kStep values
// of K: first the codes, 64 for each lane of a warp, then each group's factors. A tile's records
// follow one another along K, so a block reads one stretch of memory.
#pragma once
#include "numbers.cuh"

constexpr int kTile = 16;
constexpr int kStep = 128;  // RecordFormat.STEP; a test holds the two together.

INLINE constexpr int codeBytes(int bits) { return kTile * kStep * bits / 8; }

INLINE u32 shiftLeft(u32 value, int bits) { return bits >= 0 ? value << bits : value >> -bits; }

// (a & mask) | b in one instruction, which the compiler does not find with two constants.
INLINE u32 maskOr(u32 a, u32 mask, u32 b) {
  u32 result;
  asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(result) : "r"(a), "r"(mask), "r"(b));
  return result;
}

// Each nibble of `selectors` picks a byte of `low` and `high`, or with its top bit only its sign.
INLINE u32 permute(u32 low, u32 high, u32 selectors) {
  u32 result;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selectors));
  return result;
}

// A place in global memory.
using Address = unsigned long long;

INLINE Address addressOf(const void* pointer) { return __cvta_generic_to_global(pointer); }

// Opaque to the compiler, which would otherwise keep each such sum in registers across a loop.
INLINE Address advance(Address base, u32 count, u32 pitch = 1) {
  Address result;
  asm volatile("mad.wide.u32 %0, %1, %2, %3;" : "=l"(result) : "r"(count), "r"(pitch), "l"(base));
  return result;
}

template <int kBytes>
INLINE u32 loadBytes(Address address) {
  u32 value;
  asm volatile("ld.global.u%2 %0, [%1];" : "=r"(value) : "l"(address), "n"(8 * kBytes) : "memory");
  return value;
}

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

// Shows the assembler that a warp's lanes agree, so that it works their addresses out once.
INLINE u32 uniform(u32 value) { return __shfl_sync(kAllLanes, value, 0); }

// A lane's codes. Its words lie in vectors, interleaved with those of the other lanes.
template <int kBits>
struct Codes {
  static constexpr int kVectorWords = kBits % 2 == 0 ? 4 : 2;
  static constexpr int kLaneBytes = 4 * kVectorWords;  // From one lane's vectors to the next one's.

  u32 words[2 * kBits];

  // `own` is the lane's first vector. Codes are read once, so they leave L1 to x.
  INLINE void load(Address own) {
#pragma unroll
    for (int i = 0; i < 2 * kBits; i += kVectorWords, own += kWarp * kLaneBytes) {
      u32* v = words + i;
      if constexpr (kVectorWords == 4) {
        asm volatile("ld.global.L1::no_allocate.v4.u32 {%0,%1,%2,%3}, [%4];"
                     : "=r"(v[0]), "=r"(v[1]), "=r"(v[2]), "=r"(v[3])
                     : "l"(own)
                     : "memory");
      } else {
        asm volatile("ld.global.L1::no_allocate.v2.u32 {%0,%1}, [%2];"
                     : "=r"(v[0]), "=r"(v[1])
                     : "l"(own)
                     : "memory");
      }
    }
  }
};
