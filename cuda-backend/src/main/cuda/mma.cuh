// The tensor cores' instruction: d += a (16 x 16) times b (16 x 8).
#pragma once
#include "numbers.cuh"

template <Type T>
INLINE void mma(float (&d)[4], const u32 (&a)[4], u32 b0, u32 b1) {
#define MMA(type)                                                    \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 " \
      "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"           \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])               \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (T == kF16) {
    MMA("f16");
  } else {
    MMA("bf16");
  }
}
