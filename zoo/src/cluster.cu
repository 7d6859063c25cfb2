// The four blocks of a cluster split K, and the first adds up their parts. It reads them from the
// others' shared memory, or with PUSH they add them to its own and arrive at its mbarrier.
#include "common.cuh"

constexpr int PARTS = 4;

__device__ inline unsigned in_block(const void* variable, unsigned rank) {
  unsigned far;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(far)
      : "r"(unsigned(__cvta_generic_to_shared(variable))), "r"(rank));
  return far;
}

__device__ inline void synchronize_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

#ifdef PUSH
__device__ inline float add_up(float part, bool leads) {
  __shared__ float total;
  __shared__ uint64_t barrier;
  unsigned own_barrier = __cvta_generic_to_shared(&barrier);
  if (leads) {
    total = 0;
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(own_barrier), "r"(PARTS) : "memory");
  }
  synchronize_cluster();
  if (threadIdx.x != 0) return 0;
  unsigned far_total = in_block(&total, 0), far_barrier = in_block(&barrier, 0);
  if (FAULT("atomic-of-block-scope")) {
    asm volatile("red.cta.shared::cluster.add.f32 [%0], %1;" ::"r"(far_total), "f"(part) : "memory");
  } else {
    asm volatile("red.cluster.shared::cluster.add.f32 [%0], %1;" ::"r"(far_total), "f"(part)
                 : "memory");
  }
  if (FAULT("arrival-of-block-scope")) {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(far_barrier) : "memory");
  } else {
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(far_barrier)
                 : "memory");
  }
  if (!leads) return 0;
  asm volatile(
      "{ .reg .pred over; again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 over, [%0], 0;"
      " @!over bra again; }" ::"r"(own_barrier)
      : "memory");
  return total;
}
#else
__device__ inline float add_up(float part, bool leads) {
  __shared__ float own;
  if (FAULT("barrier-of-block-scope")) synchronize_cluster();
  if (threadIdx.x == 0) own = part;
  if (FAULT("barrier-of-block-scope")) {
    __syncthreads();
  } else if (FAULT("arrival-relaxed")) {
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  } else {
    synchronize_cluster();
  }
  float total = 0;
  for (int rank = 0; leads && rank < PARTS; rank++) {
    if (FAULT("far-address-read-near")) {
      asm volatile("ld.shared.f32 %0, [%1];" : "=f"(part) : "r"(in_block(&own, rank)) : "memory");
    } else {
      asm volatile("ld.shared::cluster.f32 %0, [%1];" : "=f"(part) : "r"(in_block(&own, rank))
                   : "memory");
    }
    total += part;
  }
  if (!FAULT("exit-while-read")) synchronize_cluster();
  return total;
}
#endif

KERNEL kernel(const T* x, const T* w, T* y, int K, int N) {
  int n = blockIdx.x / PARTS, m = blockIdx.y, first = blockIdx.x % PARTS * 32 + threadIdx.x;
  float sum = 0;
  for (int k = first; k < K; k += PARTS * 32) {
    sum += float(x[size_t(m) * K + k]) * float(w[size_t(n) * K + k]);
  }
  sum = add_up(warp_sum(sum), first == 0);
  if (first == 0) y[size_t(m) * N + n] = T(sum);
}
