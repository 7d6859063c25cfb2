// A producer warp feeds a warpgroup through three stages of tensor copies. The two blocks of a
// cluster share one multicast of x. The host makes the maps of x and the weights, and each block
// that of y.
#include "common.cuh"

constexpr int STAGES = 3, DEPTH = 64, COLUMNS = 64, ROWS = 8;

struct alignas(64) Map {
  uint32_t words[32];
};

struct alignas(1024) Stage {
  T w[COLUMNS][DEPTH];
  T x[ROWS][DEPTH];
};

__device__ inline unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ inline void await_phase(uint64_t* barrier, int phase) {
  asm volatile(
      "{ .reg .pred over; again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;"
      " @!over bra again; }" ::"r"(shared(barrier)), "r"(phase & 1)
      : "memory");
}

__device__ inline void release_in(uint64_t* barrier, unsigned rank) {
  asm volatile(
      "{ .reg .b32 far; mapa.shared::cluster.u32 far, %0, %1;"
      " mbarrier.arrive.shared::cluster.b64 _, [far]; }" ::"r"(shared(barrier)), "r"(rank)
      : "memory");
}

// Rows of 128 bytes, swizzled.
__device__ inline uint64_t descriptor(const T* start) {
  return (shared(start) & 0x3ffff) >> 4 | uint64_t(1024 >> 4) << 32 | uint64_t(1) << 62;
}

#define REPLACE(field, type, operands, ...)                                                    \
  asm volatile("tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " operands ";" \
               ::"r"(shared(draft)), ##__VA_ARGS__ : "memory")

// For a whole warp.
__device__ inline void make_map(Map* map, Map* draft, T* y, int M, int N) {
  draft->words[threadIdx.x % 32] = 0;
  __syncwarp();
  if (threadIdx.x % 32 == 0) {
    REPLACE("global_address", "b64", "%1", "l"(y));
    REPLACE("rank", "b32", "1");
    REPLACE("elemtype", "b32", "6");
    REPLACE("global_dim", "b32", "0, %1", "r"(N));
    REPLACE("global_dim", "b32", "1, %1", "r"(M));
    REPLACE("global_stride", "b64", "0, %1", "l"(N * sizeof(T)));
    REPLACE("box_dim", "b32", "0, %1", "r"(COLUMNS));
    REPLACE("box_dim", "b32", "1, %1", "r"(ROWS));
    REPLACE("element_stride", "b32", "0, 1");
    REPLACE("element_stride", "b32", "1, 1");
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
      " [%0], [%1], 128;" ::"l"(map), "r"(shared(draft))
      : "memory");
  if (!FAULT("map-not-acquired")) {
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
  }
}

__device__ inline void fill(Stage* stage, uint64_t* full, const Map* x, const Map* w, int k) {
  int bytes = FAULT("count-too-small") ? sizeof stage->w : sizeof *stage;
  if (FAULT("count-too-large")) bytes += sizeof stage->x;
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(full)), "r"(bytes)
               : "memory");
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared(stage->w)), "l"(w), "r"(k),
      "r"(blockIdx.x * COLUMNS), "r"(shared(full))
      : "memory");
  if (blockIdx.x % 2 == 0) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared(stage->x)), "l"(x),
        "r"(k), "r"(blockIdx.y * ROWS), "r"(shared(full)), "h"(uint16_t(3))
        : "memory");
  }
}

__device__ inline void multiply(float (&sums)[4], const Stage* stage, uint64_t* empty) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int k = 0; k < DEPTH; k += 16) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "l"(descriptor(&stage->w[0][k])), "l"(descriptor(&stage->x[0][k]))
        : "memory");
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  bool releases = FAULT("peer-not-awaited") ? threadIdx.x == blockIdx.x % 2 : threadIdx.x < 2;
  if (releases && FAULT("stage-released-early")) release_in(empty, threadIdx.x);
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])::"memory");
  if (releases && !FAULT("stage-released-early")) release_in(empty, threadIdx.x);
}

KERNEL __launch_bounds__(160)
    kernel(const __grid_constant__ Map x, const __grid_constant__ Map w, T* y, Map* maps, int M,
           int K, int N) {
  __shared__ Stage stages[STAGES];
  __shared__ alignas(128) T out[ROWS][COLUMNS];
  __shared__ alignas(128) Map draft;
  __shared__ uint64_t full[STAGES], empty[STAGES];
  int thread = threadIdx.x, steps = ceil_div(K, DEPTH);
  Map* y_map = maps + blockIdx.y * gridDim.x + blockIdx.x;

  if (thread < 32) make_map(y_map, &draft, y, M, N);
  if (thread < STAGES) {
    int readers = FAULT("peer-not-awaited") ? 1 : 2;
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(full + thread)) : "memory");
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared(empty + thread)), "r"(readers)
                 : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  if (FAULT("peer-not-started")) {
    __syncthreads();
  } else {
    asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
  }

  if (thread >= 128) {
    // The last releases come from the other block too, so this one must stay for them.
    int last = FAULT("releases-not-awaited") ? steps : steps + STAGES;
    for (int step = 0; thread == 128 && step < last; step++) {
      int stage = step % STAGES;
      if (step >= STAGES) await_phase(empty + stage, step / STAGES - 1);
      if (step < steps) fill(stages + stage, full + stage, &x, &w, step * DEPTH);
    }
    return;
  }

  float sums[4] = {};
  for (int step = 0; step < steps; step++) {
    await_phase(full + step % STAGES, step / STAGES);
    multiply(sums, stages + step % STAGES, empty + step % STAGES);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    out[thread % 4 * 2 + i % 2][thread / 32 * 16 + thread % 32 / 4 + i / 2 * 8] = T(sums[i]);
  }
  if (!FAULT("store-not-fenced")) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  asm volatile("bar.sync 1, 128;" ::: "memory");
  if (thread == 0) {
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
        " cp.async.bulk.commit_group;" ::"l"(y_map), "r"(blockIdx.x * COLUMNS),
        "r"(blockIdx.y * ROWS), "r"(shared(out))
        : "memory");
    if (!FAULT("store-not-awaited")) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  }
}
