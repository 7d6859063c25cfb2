// The repacked form of quantized weights, laid out as tensor cores take their A operand.
//
// Lane 4g + t owns outputs g and g + 8. Its codes are 32 pairs, four for each of eight mma
// instructions. The low halves of its words are one bit stream, with each pair's first code, and
// the high halves another: one shift and one mask then yield a whole operand register.
//
// A run is the 16 or 32 values of K that are summed before they are scaled. Within it, the order of
// K is chosen so that each lane's values of x lie together. But 4-bit groups of a whole step keep
// K's own order, in which wgmma reads x. TilePacker.java writes all this.
#pragma once
#include "codes.cuh"

// What the eight entries of a group hold. Entry g serves outputs g and g + 8.
enum Family : int {
  kZeroPoint,  // Two 16-bit scales. Pairs of zero points, if any, follow all groups' scales.
  kAffine,     // Two 16-bit scales, then two 16-bit offsets.
  kMx,         // Two E8M0 scales.
  kNv,         // Two E4M3 scales.
};

// Mirrors TilePacker.java.
struct Tiled {
  u8* data;  // [matrices, tiles, steps] records
  int tiles, steps;
  int recordBytes;
  int groupShift;   // A group is 2^groupShift runs.
  int zerosOffset;  // Within a record; 0 if every zero point is defaultZero.
  u32 defaultZero;
  float scaleFactor, scaleFactorRest;  // Their sum times an E4M3 scale rounds as a quotient would.
};

// Both zero points of an entry share a byte, unless each needs one.
INLINE constexpr int zeroBits(int bits) { return bits == 8 ? 8 : 4; }

// Codes are decoded inside a significand, which in bf16 is one bit short for bytes.
INLINE constexpr bool flipsTopBit(Type type, Family family, int bits) {
  return type == kBf16 && bits == 8 && (family == kZeroPoint || family == kAffine);
}
