// Cooperative groups, and libcu++'s pipelines, barriers and atomics.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

// launch tiles 2 16,4 0 f32*128 out*2048
extern "C" __global__ void tiles(const float* x, float4* y) {
  const cg::thread_block block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  const int i = cg::this_grid().thread_rank();
  y[i] = make_float4(cg::reduce(warp, x[i], cg::plus<float>()),
                     cg::reduce(eight, int(x[i] * 100), cg::greater<int>()),
                     cg::inclusive_scan(eight, x[i]),
                     eight.shfl(x[i], 3) + eight.ballot(x[i] > 0) + eight.meta_group_rank());
}

// launch tiles_of_two_warps 1 128 0 f32*128 out*512
extern "C" __global__ void tiles_of_two_warps(const float* x, float* y) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  y[threadIdx.x] = cg::reduce(tile, x[threadIdx.x], cg::plus<float>());
}

// launch partitions 1 64 0 u8*256 out*1024
extern "C" __global__ void partitions(const unsigned* x, uint4* y) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const unsigned value = x[threadIdx.x];
  const auto same = cg::labeled_partition(warp, value % 3);
  const auto side = cg::binary_partition(warp, value & 16);
  y[threadIdx.x] = make_uint4(same.thread_rank() * 100 + same.size(),
                              cg::reduce(same, value, cg::bit_xor<unsigned>()),
                              cg::exclusive_scan(side, value >> 8),
                              cg::reduce(side, float(value >> 20), cg::plus<float>()));
}

// launch group_copy 2 64 0 f32*1024 out*512
extern "C" __global__ void group_copy(const float* x, float* y) {
  __shared__ alignas(16) float tile[2][128];
  const cg::thread_block block = cg::this_thread_block();
  x += blockIdx.x * 512;
  float sum = 0;
  cg::memcpy_async(block, tile[0], x, sizeof tile[0]);
  for (int step = 0; step < 4; step++) {
    cg::wait(block);
    if (step < 3) {
      cg::memcpy_async(block, tile[~step & 1], x + (step + 1) * 128, cuda::aligned_size_t<16>(512));
    }
    sum += tile[step & 1][127 - threadIdx.x] * tile[step & 1][threadIdx.x];
  }
  y[blockIdx.x * 64 + threadIdx.x] = sum;
}

// launch thread_pipeline 1 64 0 f32*1280 out*256
extern "C" __global__ void thread_pipeline(const float4* x, float* y) {
  __shared__ float4 stages[2][64];
  auto pipeline = cuda::make_pipeline();
  float sum = 0;
  for (int used = 0, fetched = 0; used < 5; used++) {
    for (; fetched < 5 && fetched < used + 2; fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[fetched % 2][threadIdx.x], x + fetched * 64 + threadIdx.x,
                         sizeof(float4), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    const float4 v = stages[used % 2][threadIdx.x];
    sum += v.x * v.y + v.z * v.w;
    pipeline.consumer_release();
  }
  y[threadIdx.x] = sum;
}

// launch block_pipeline 2 64 0 f32*1536 out*512
extern "C" __global__ void block_pipeline(const float* x, float* y) {
  __shared__ float stages[2][128];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  float sum = 0;
  for (int used = 0, fetched = 0; used < 6; used++) {
    for (; fetched < 6 && fetched < used + 2; fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], x + (blockIdx.x * 6 + fetched) * 128,
                         sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += stages[used % 2][127 - threadIdx.x] * stages[used % 2][threadIdx.x];
    pipeline.consumer_release();
  }
  y[blockIdx.x * 64 + threadIdx.x] = sum;
}

// One warp fills a buffer, and the other empties it.
// launch producer_and_consumer 1 64 0 f32*192 out*128
extern "C" __global__ void producer_and_consumer(const float* x, float* y) {
  __shared__ cuda::barrier<cuda::thread_scope_block> empty[2], full[2];
  __shared__ float buffers[2][32];
  if (threadIdx.x < 2) {
    init(&empty[threadIdx.x], 64);
    init(&full[threadIdx.x], 64);
  }
  __syncthreads();
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    for (int i = 0; i < 6; i++) {
      empty[i % 2].arrive_and_wait();
      buffers[i % 2][lane] = x[i * 32 + lane];
      (void)full[i % 2].arrive();
    }
    return;
  }
  (void)empty[0].arrive();
  (void)empty[1].arrive();
  float sum = 0;
  for (int i = 0; i < 6; i++) {
    full[i % 2].arrive_and_wait();
    sum = sum * 0.5f + buffers[i % 2][31 - lane];
    (void)empty[i % 2].arrive();
  }
  y[lane] = sum;
}

// launch barrier_copy 1 64 0 f32*64 out*256
extern "C" __global__ void barrier_copy(const float* x, float* y) {
  __shared__ cuda::barrier<cuda::thread_scope_block> done;
  __shared__ float tile[64];
  if (threadIdx.x == 0) init(&done, blockDim.x);
  __syncthreads();
  cuda::memcpy_async(tile + threadIdx.x, x + threadIdx.x, cuda::aligned_size_t<4>(4), done);
  done.arrive_and_wait();
  y[threadIdx.x] = tile[63 - threadIdx.x];
}

// launch last_block_sums 6 32 0 f32*192 out*768 out*4 out*128
extern "C" __global__ void last_block_sums(const float* x, float* partial, unsigned* count, float* y) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  partial[blockIdx.x * 32 + threadIdx.x] = 3 * x[blockIdx.x * 32 + threadIdx.x];
  warp.sync();
  unsigned ticket = 0;
  if (threadIdx.x == 0) {
    cuda::atomic_ref<unsigned, cuda::thread_scope_device> counter(*count);
    ticket = counter.fetch_add(1, cuda::memory_order_acq_rel);
  }
  warp.sync();
  if (warp.shfl(ticket, 0) != gridDim.x - 1) return;
  float sum = 0;
  for (int block = 0; block < gridDim.x; block++) sum += partial[block * 32 + 31 - threadIdx.x];
  y[threadIdx.x] = sum;
}
