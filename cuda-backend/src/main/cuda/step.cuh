// What the tensor-core kernels share: fetching a record, loading x, and the mma instruction.
#pragma once
#include "record.cuh"

using R = Record<TYPE, FAMILY, BITS, RUN>;
constexpr Type T = R::kType;
constexpr int kRuns = kStep / R::kRun;
constexpr int kMmas = R::kRun / 16;  // In a run.
constexpr int kPiece = 16;           // The bytes in one asynchronous copy.
constexpr int kMaxFactorBytes = 512;
constexpr u32 kSlots = 2;  // Steps in flight for each warp. On an H100, more warps beat more slots.

INLINE void mma(float (&d)[4], const u32 (&a)[4], u32 b0, u32 b1) {
#define MMA(type)                                                                          \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                       \
      "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"                                 \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                     \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (T == kF16) {
    MMA("f16");
  } else {
    MMA("bf16");
  }
}

// Copies past L1, which is left to x.
INLINE void fetchRecord(u8* slot, const u8* record, int bytes, int lane) {
  u32 target = __cvta_generic_to_shared(slot) + lane * kPiece;
  auto source = __cvta_generic_to_global(record) + lane * kPiece;
#pragma unroll
  for (int done = 0; done < codeBytes(R::kBits) + kMaxFactorBytes; done += kWarp * kPiece) {
    if (done + kWarp * kPiece <= codeBytes(R::kBits) || done + lane * kPiece < bytes) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                   :
                   : "r"(target + done), "l"(source + done)
                   : "memory");
    }
  }
}

INLINE void endFetch() { asm volatile("cp.async.commit_group;" ::: "memory"); }

INLINE void awaitOldestFetch() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kSlots - 1) : "memory");
  __syncwarp();
}

// A lane's values of one row of x in one run: the B operands.
struct alignas(8 * kMmas) Activations {
  u32 pairs[2 * kMmas];

  // A predicate, since a branch would keep the assembler from interleaving the runs.
  INLINE void loadIf(bool wanted, const u16* x) {
    auto address = __cvta_generic_to_global(x);
#if RUN == 32
    asm volatile("{.reg .pred p; setp.ne.u32 p, %4, 0; @p ld.global.v4.u32 {%0,%1,%2,%3}, [%5];}"
                 : "+r"(pairs[0]), "+r"(pairs[1]), "+r"(pairs[2]), "+r"(pairs[3])
                 : "r"(u32(wanted)), "l"(address));
#else
    asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.v2.u32 {%0,%1}, [%3];}"
                 : "+r"(pairs[0]), "+r"(pairs[1])
                 : "r"(u32(wanted)), "l"(address));
#endif
  }
};
