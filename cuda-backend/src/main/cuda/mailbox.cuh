// Swaps sums between the two blocks of a cluster.
#pragma once
#include "numbers.cuh"

// Each of a block's kWarps warps swaps kCount vectors for each lane with its twin.
template <int kWarps, int kCount>
struct Mailbox {
  float4 sent[kWarps][kCount][kWarp], received[kWarps][kCount][kWarp];
  unsigned long long arrivals[kWarps];

  // Every thread calls these three in turn.
  INLINE void open(u32 warp) {
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(place(arrivals + warp)) : "memory");
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    arrive();
  }

  INLINE void swap(float4 (&values)[kCount], u32 warp, u32 otherBlock) {
#pragma unroll
    for (int i = 0; i < kCount; i++) sent[warp][i][threadIdx.x] = values[i];
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    wait();
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%1], %0;" ::"n"(kBytes),
                   "r"(place(arrivals + warp))
                   : "memory");
      asm volatile(
          "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "
          "[%0], [%1], %2, [%3];" ::"r"(placeIn(otherBlock, received[warp])),
          "r"(place(sent[warp])), "n"(kBytes), "r"(placeIn(otherBlock, arrivals + warp))
          : "memory");
    }
    asm volatile(
        "{.reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra AGAIN;}" ::
            "r"(place(arrivals + warp))
        : "memory");
    arrive();
#pragma unroll
    for (int i = 0; i < kCount; i++) values[i] = received[warp][i][threadIdx.x];
  }

  // A block must live until the other has what it sent.
  INLINE void close() const { wait(); }

 private:
  static constexpr u32 kBytes = kCount * kWarp * sizeof(float4);

  static INLINE u32 place(const void* own) { return __cvta_generic_to_shared(own); }

  static INLINE u32 placeIn(u32 block, const void* own) {
    u32 result;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(result) : "r"(place(own)), "r"(block));
    return result;
  }

  static INLINE void arrive() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }

  static INLINE void wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }
};
