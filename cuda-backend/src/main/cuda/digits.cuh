// Exact products of float activations on the integer tensor cores.
//
// A step's 128 values are written as multiples of one power of two, in four signed digits of 14
// bits. Each digit takes two bytes, and so two of the mma's eight columns: lane 4g + t gets the
// sums for digit t. A value's digits all have its sign, so nothing cancels when they are added.
//
// Those 56 bits hold any f16. They hold an f32 down to 2^-32 of the step's largest, and what lies
// below takes further passes. At most five add anything.
#pragma once
#include "codes.cuh"

constexpr int kChunks = kStep / 16;
constexpr int kDigitBits = 14;

// A lane's B operands for each 16 values of K, and what 1 stands for in its digit.
struct Digits {
  u32 chunks[kChunks];
  float unit;
};

// d += a (16 x kK bytes) times b (kK x 8 signed bytes).
template <int kK, bool kSigned>
INLINE void mmaBytes(int (&d)[4], const u32* a, const u32* b) {
#define MMA_BYTES(type)                                                                           \
  if constexpr (kK == 32) {                                                                       \
    asm("mma.sync.aligned.m16n8k32.row.col.s32." type ".s8.s32 "                                  \
        "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"                                      \
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                          \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));                      \
  } else {                                                                                        \
    asm("mma.sync.aligned.m16n8k16.row.col.s32." type ".s8.s32 "                                  \
        "{%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"                                               \
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                          \
        : "r"(a[0]), "r"(a[1]), "r"(b[0]));                                                       \
  }
  if constexpr (kSigned) {
    MMA_BYTES("s8")
  } else {
    MMA_BYTES("u8")
  }
}

// The sum for a digit, from those for its two bytes.
INLINE int joinBytes(int low, int high) { return high * 256 + low; }

// Mirrors SweepShape.java.
extern __shared__ __align__(128) u8 splitterScratch[][kChunks][128];

// Lane 4c + t gives the four values that lanes 4g + t get, in this order, for chunk c.
class Splitter {
 public:
  INLINE explicit Splitter(u32 warp) {
    // A chunk has a row of 16 bytes for each two values. Odd chunks swap their halves, which keeps
    // the stores on different banks.
    u32 lane = threadIdx.x, first = __cvta_generic_to_shared(splitterScratch[warp]);
    ownRow = first + lane / 4 * 128 + lane % 8 * 16;
    loadedRow = first + lane / 8 * 128 + (lane % 2 ^ lane / 8 % 2) * 64 + lane % 8 / 2 * 16;
  }

  // Values that came from f16.
  INLINE void splitHalves(Digits& digits, const float (&values)[4]) const {
    float sum = __fadd_rn(__fadd_rn(values[0], values[1]), __fadd_rn(values[2], values[3]));
    bool finite = __all_sync(kAllLanes, fabsf(sum) < INFINITY);
    digits.unit = finite ? ownUnit(-24) : NAN;
    uint2 bytes[4];
#pragma unroll
    for (int i = 0; i < 4; i++) bytes[i] = cut<true>(__fmul_rn(values[i], 0x1p28f), values[i]);
    transpose(digits, bytes);
  }

  // Says whether some value may have bits below the last digit. Inf or NaN make the unit infinite.
  INLINE bool split(Digits& digits, const float (&values)[4]) const {
    u32 top = topOf(values), least = ~0u;
    digits.unit = __fmul_rn(__uint_as_float(top), ownUnit(-kBelowTop));
    uint2 bytes[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      bytes[i] = cut<false>(inUnits(values[i], top, 16), values[i]);
      least = min(least, rank(__float_as_uint(values[i])));
    }
    transpose(digits, bytes);
    constexpr u32 kWholeBelowTop = (kBelowTop - 23) << 23;
    return __any_sync(kAllLanes, least < rank(top - kWholeBelowTop) && top != kInfinity);
  }

  // Leaves what `split` did not take.
  static INLINE void keepRest(float (&values)[4]) {
    u32 top = topOf(values);
    float unit = __fmul_rn(__uint_as_float(top), power(-kBelowTop));
#pragma unroll
    for (float& value : values) value = fmaf(-truncf(inUnits(value, top, 1)), unit, value);
  }

 private:
  static constexpr int kBelowTop = 4 * kDigitBits - 1;
  static constexpr u32 kInfinity = 0x7f800000;

  u32 ownRow, loadedRow;

  static INLINE float power(int exponent) { return __int_as_float((127 + exponent) << 23); }

  static INLINE float ownUnit(int lowest) { return power(lowest + threadIdx.x % 4 * kDigitBits); }

  // Orders floats by their magnitudes, but puts zero last.
  static INLINE u32 rank(u32 bits) { return 2 * bits - 1; }

  static INLINE float larger(float a, float b) {
    float result;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(fabsf(a)), "f"(fabsf(b)));
    return result;
  }

  // The leading bit of the warp's largest value, or the one whose last digit ends at 2^-149.
  static INLINE u32 topOf(const float (&values)[4]) {
    float own = larger(larger(values[0], values[1]), larger(values[2], values[3]));
    u32 largest = __reduce_max_sync(kAllLanes, __float_as_uint(own));
    return max(largest & kInfinity, __float_as_uint(power(kBelowTop - 149)));
  }

  // `times` the value, over the last digit's unit. No single float holds that factor.
  static INLINE float inUnits(float value, u32 top, float times) {
    constexpr int kFirst = 29;
    float factor = __uint_as_float(((2 * 127u + kFirst) << 23) - top);
    return __fmul_rn(__fmul_rn(value, factor), times * (1 << (kBelowTop - kFirst)));
  }

  // Takes sixteenths of the unit, so that each word of the integer holds two digits.
  template <bool kThreeDigits>
  static INLINE uint2 cut(float sixteenths, float original) {
    unsigned long long whole = __float2ull_rz(fabsf(sixteenths));
    u32 sign = __float_as_int(original) >> 31 | 1, high = whole >> 32;
    return {signedBytes(spread(u32(whole) >> 4), sign),
            signedBytes(kThreeDigits ? high : spread(high), sign)};
  }

  // Moves the upper of two digits to bit 16.
  static INLINE u32 spread(u32 two) { return two + 3 * (two & ~0u << kDigitBits); }

  // Each byte borrows from the next if it is negative. No digit is so large as to borrow.
  static INLINE u32 signedBytes(u32 digits, u32 sign) {
    return (digits * sign + 0x80808080) ^ 0x80808080;
  }

  INLINE void transpose(Digits& digits, const uint2 (&bytes)[4]) const {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 2; i++) {
      uint2 a = bytes[2 * i], b = bytes[2 * i + 1];
      asm volatile("st.shared.v4.u32 [%0], {%1,%2,%3,%4};" ::"r"(ownRow ^ i * 64),
                   "r"(permute(a.x, b.x, 0x5140)), "r"(permute(a.x, b.x, 0x7362)),
                   "r"(permute(a.y, b.y, 0x5140)), "r"(permute(a.y, b.y, 0x7362))
                   : "memory");
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kChunks; i += 4) {
      u32* v = digits.chunks + i;
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(v[0]), "=r"(v[1]), "=r"(v[2]), "=r"(v[3])
                   : "r"(loadedRow + i * 128)
                   : "memory");
    }
  }
};
