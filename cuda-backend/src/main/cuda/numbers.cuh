// The float types. Every rounding in these kernels is spelled out, so that ptxas has nothing to
// contract and a GPU gives the same bits as the simulator.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using i64 = long long;

#define INLINE __device__ __forceinline__

constexpr int kWarp = 32;
constexpr u32 kAllLanes = 0xffffffff;

// In the order of Java's FloatType.
enum Type : int { kF16, kBf16, kF32 };

template <Type T>
INLINE float widen(u16 bits) {
  if constexpr (T == kBf16) {
    return __uint_as_float(u32(bits) << 16);
  } else {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
}

// The two halves of a word, the low one first.
template <Type T>
INLINE float2 widenPair(u32 pair) {
  if constexpr (T == kBf16) {
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000)};
  } else {
    float2 value;
    asm("{.reg .b16 lo, hi; mov.b32 {lo, hi}, %2; cvt.f32.f16 %0, lo; cvt.f32.f16 %1, hi;}"
        : "=f"(value.x), "=f"(value.y)
        : "r"(pair));
    return value;
  }
}

template <Type T>
INLINE u16 narrow(float value) {
  u16 bits;
  if constexpr (T == kBf16) {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  } else {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  }
  return bits;
}

template <Type T>
INLINE u32 narrowPair(float low, float high) {
  u32 pair;
  if constexpr (T == kBf16) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

template <Type T>
INLINE float load(const void* data, i64 index) {
  if constexpr (T == kF32) {
    return static_cast<const float*>(data)[index];
  } else {
    return widen<T>(static_cast<const u16*>(data)[index]);
  }
}

INLINE float load(Type type, const void* data, i64 index) {
  if (type == kF32) return load<kF32>(data, index);
  u16 bits = static_cast<const u16*>(data)[index];
  return type == kF16 ? widen<kF16>(bits) : widen<kBf16>(bits);
}

// Eight 16-bit floats.
template <Type T>
INLINE void widenEight(float* values, uint4 vector) {
  u32 pairs[4] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
  for (int i = 0; i < 4; i++) {
    float2 pair = widenPair<T>(pairs[i]);
    values[2 * i] = pair.x;
    values[2 * i + 1] = pair.y;
  }
}

template <Type T>
INLINE void store(void* data, i64 index, float value) {
  if constexpr (T == kF32) {
    static_cast<float*>(data)[index] = value;
  } else {
    static_cast<u16*>(data)[index] = narrow<T>(value);
  }
}

INLINE float4 add(float4 a, float4 b) {
  return {__fadd_rn(a.x, b.x), __fadd_rn(a.y, b.y), __fadd_rn(a.z, b.z), __fadd_rn(a.w, b.w)};
}

// The sum over each run of kLanes lanes, in log2(kLanes) additions.
template <int kLanes = kWarp>
INLINE float sumLanes(float value) {
#pragma unroll
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value = __fadd_rn(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}
