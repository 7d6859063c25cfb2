// Hopper's instruction for four warps: d += a (64 x 16, in registers) times b (16 x 64).
#pragma once
#include "numbers.cuh"

// Describes rows of 128 bytes in shared memory, whose 16-byte pieces are swizzled by row % 8.
INLINE unsigned long long swizzledRows(u32 address) {
  constexpr unsigned long long kSwizzle = 1ull << 62, kEightRows = 1024ull / 16 << 32;
  return kSwizzle | kEightRows | 1 << 16 | (address & 0x3ffff) / 16;
}

// Without `adds`, d is overwritten.
template <Type T>
INLINE void wgmma(float (&d)[32], const u32* a, unsigned long long b, bool adds) {
#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define WGMMA(type)                                                                            \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %37, 0;"                                         \
               "wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type                     \
               " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"                      \
               "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31},"             \
               "{%32,%33,%34,%35},%36,p,1,1,0;}"                                               \
               : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)   \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(u32(adds))            \
               : "memory")
  if constexpr (T == kF16) {
    WGMMA("f16");
  } else {
    WGMMA("bf16");
  }
}

INLINE void beginProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

INLINE void commitProducts() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits for all but the last kPending commits.
template <int kPending>
INLINE void awaitProducts() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Keeps the compiler from moving work on a register across the fences and waits.
INLINE void pin(u32& value) { asm volatile("" : "+r"(value)); }

INLINE void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
