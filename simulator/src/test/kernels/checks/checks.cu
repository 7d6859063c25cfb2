// Twins for the simulator's checks: each kernel is sound unless `fault` is set.
// in[i] = i + 1 for 1024 ints; out has 1024 unwritten ints; work has 1024 zeros.
#include <cuda/barrier>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#define TWIN(name) \
  extern "C" __global__ void name(int* out, const int* in, int* work, int fault)
#define T threadIdx.x
#define B blockIdx.x
#define FULL 0xffffffffu

__device__ __forceinline__ int warp_sum(int v) {
  for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(FULL, v, d);
  return v;
}

// ---- Bounds and alignment ----

TWIN(unused_overread) {
  int unused = *(volatile const int*)(in + 1023 + fault);
  (void)unused;
  out[0] = 1;
}

TWIN(store_before_start) { out[(int)T - fault] = 1; }

TWIN(shared_overrun) {
  __shared__ int a[32], b[32];
  b[T] = 1;
  a[T + fault] = 2;
  __syncthreads();
  out[T] = a[31 - T / 2] + b[31 - T];
}

TWIN(dynamic_overrun) {
  extern __shared__ char bytes[];
  bytes[127 + fault] = 5;
  __syncthreads();
  out[0] = bytes[126 + in[0] + fault];
}

TWIN(local_overrun) {
  int a[8];
  for (int i = 0; i < 8; i++) a[i] = in[i];
  out[0] = a[in[6] + 4096 * fault];
}

__constant__ int table[4] = {10, 20, 30, 40};
TWIN(constant_overrun) { out[0] = table[in[2] + fault]; }

TWIN(wide_load) {
  int4 v = *(const int4*)(in + 4 + fault);
  out[0] = v.x + v.y + v.z + v.w;
}

// ---- Undefined values ----

TWIN(unwritten_shared) {
  __shared__ int part[32];
  if (T % 32 == 0) part[T / 32] = in[T];
  __syncthreads();
  if (T >= 32) return;
  int v = ((volatile int*)part)[T];
  v = warp_sum(T < 2 + fault ? v : 0);
  if (T == 0) out[0] = v;
}

TWIN(accumulate_into_output) {
  if (!fault) out[T] = 0;
  atomicAdd(out + T, in[T]);
}

TWIN(undefined_branch) {
  __shared__ int s[2];
  s[0] = 1;
  __syncthreads();
  for (int i = 0; i < s[fault]; i++) atomicAdd(work, 1);
  out[0] = 1;
}

TWIN(half_defined_pair) {
  __shared__ __align__(4) __half h[2];
  h[in[0] - 1] = __int2half_rn(3);
  __syncthreads();
  __half2 pair = *(__half2*)h;
  pair = __hmul2(pair, pair);
  out[0] = __half2int_rn(fault ? __high2half(pair) : __low2half(pair));
}

TWIN(masked_bits) {
  __shared__ unsigned word;
  ((volatile unsigned char*)&word)[1] = 0x5a;
  __syncthreads();
  out[0] = word >> 8 & (fault ? 0x1ff : 0xff);
}

TWIN(zero_times_undefined) {
  __shared__ float s[2];
  s[in[0] - 1] = 4;
  __syncthreads();
  out[0] = s[0] + s[fault] * (float)work[0];
}

TWIN(padded_tile) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __half a[256], b[256];
  __shared__ __align__(32) float c[256];
  for (int i = T; i < 256; i += 32) b[i] = __int2half_rn(2);
  if (T < 16) a[T] = __int2half_rn(1);
  fragment<matrix_a, 16, 16, 16, __half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, __half, col_major> fb;
  fragment<accumulator, 16, 16, 16, float> fc;
  fill_fragment(fc, 0.f);
  __syncwarp();
  load_matrix_sync(fa, a, 16);
  load_matrix_sync(fb, b, 16);
  mma_sync(fc, fa, fb, fc);
  store_matrix_sync(c, fc, 16, mem_row_major);
  __syncwarp();
  if (T < 16 + fault) out[T] = c[T];
}

// ---- Absent lanes ----

TWIN(partial_warp_sum) {
  if (T >= 20) return;
  int v = in[T];
  for (int d = 16; d; d >>= 1) {
    int other = __shfl_down_sync(0xfffff, v, d);
    v += T + d < 20 || fault ? other : 0;
  }
  if (T == 0) out[0] = v;
}

TWIN(mask_too_wide) {
  int v = in[T];
  if (T < 16) v += __shfl_xor_sync(fault ? FULL : 0xffff, v, 1);
  __syncthreads();
  out[T] = v;
}

TWIN(not_in_own_mask) { out[T] = __ballot_sync(fault ? 0xffff : FULL, T < 3); }

// ---- Races in shared memory ----

TWIN(read_after_write) {
  __shared__ int s[64];
  s[T] = in[T];
  if (!fault) __syncthreads();
  out[T] = s[T ^ 32];
}

TWIN(refill) {
  __shared__ int s[64];
  int sum = 0;
  for (int step = 0; step < 2; step++) {
    // The refill stores what is there already, and is a fault all the same.
    s[T] = in[T];
    __syncthreads();
    sum += s[T ^ 32];
    if (!fault) __syncthreads();
  }
  out[T] = sum;
}

TWIN(within_warp) {
  __shared__ int s[32];
  s[T] = in[T];
  if (!fault) __syncwarp();
  out[T] = s[T ^ 1];
}

TWIN(half_warp_sync) {
  __shared__ int s[32];
  s[T] = in[T];
  __syncwarp(T < 16 ? 0xffff : 0xffff0000);
  out[T] = s[T ^ (fault ? 16 : 8)];
}

TWIN(volatile_tree) {
  __shared__ volatile float s[32];
  s[T] = in[T];
  __syncwarp();
  for (int d = 16; d; d >>= 1) {
    if (T < d) s[T] += s[T + d];
    if (!fault) __syncwarp();
  }
  if (T == 0) out[0] = s[0];
}

TWIN(shuffle_is_no_fence) {
  __shared__ int s[32];
  s[T] = in[T];
  int v = warp_sum(1);
  if (!fault) __syncwarp();
  out[T] = v + s[T ^ 1];
}

TWIN(same_value) {
  __shared__ int s;
  s = 7 + fault * T / 32;
  out[T] = *(volatile int*)&s;
}

TWIN(same_place_in_one_store) {
  __shared__ int s;
  s = 7 + fault * T;
  __syncthreads();
  out[T] = s;
}

TWIN(neighbouring_bytes) {
  __shared__ unsigned char s[64];
  s[T % 32 * 2 + T / 32 * !fault] = T;
  __syncthreads();
  out[T] = s[T % 32 * 2 + 1 - fault];
}

TWIN(named_barriers) {
  __shared__ int s[32];
  if (T < 32) {
    if (!fault) s[T] = in[T];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (fault) s[T] = in[T];
  } else if (T < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[T - 32] = s[T - 32];
  }
}

TWIN(block_flag) {
  __shared__ int data;
  __shared__ volatile int flag;
  if (T == 0) flag = 0;
  __syncthreads();
  if (T == 33) {
    data = in[8];
    if (!fault) __threadfence_block();
    flag = 1;
  } else if (T == 0) {
    while (!flag) {}
    __threadfence_block();
    out[0] = data;
  }
}

TWIN(lanes_share_a_lock) {
  __shared__ int lock, count;
  if (T == 0) lock = count = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1)) {}
  __threadfence_block();
  count += 1;
  if (!fault) __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  out[T] = count;
}

// ---- Races in global memory ----

TWIN(blocks_overlap) { out[B * (32 - fault) + T] = B + 1; }

TWIN(blocks_agree) { out[T] = 4 + fault * B; }

TWIN(read_only_so_far) {
  out[B] = work[B];
  if (B == gridDim.x - 1) work[fault ? 0 : B] = 1;
}

TWIN(clear_then_add) {
  if (fault && B == 0) work[0] = 0;
  atomicAdd(work, 1);
  out[B] = 1;
}

TWIN(block_scope_atomics) {
  fault ? atomicAdd_block(work, 1) : atomicAdd(work, 1);
  out[B] = 1;
}

// `fault` leaves out the fence (1) or the barrier (2), or narrows the fence (3).
TWIN(ticket) {
  __shared__ bool last;
  volatile int* partial = work + 64;
  partial[B * 64 + T] = in[B * 64 + T];
  if (fault == 3) __threadfence_block();
  else if (fault != 1) __threadfence();
  if (fault != 2) __syncthreads();
  if (T == 0) last = atomicAdd(work, 1) == gridDim.x - 1;
  __syncthreads();
  if (!last) return;
  float sum = 0;
  for (int b = 0; b < gridDim.x; b++) sum += work[64 + b * 64 + T];
  out[T] = sum;
  if (T == 0) work[0] = 0;
}

TWIN(ticket_by_shuffle) {
  work[32 + B * 32 + T] = in[B * 32 + T];
  if (!fault) __syncwarp();
  int ticket = 0;
  if (T == 0) {
    __threadfence();
    ticket = atomicInc((unsigned*)work, gridDim.x - 1);
  }
  if (__shfl_sync(FULL, ticket, 0) != gridDim.x - 1) return;
  int sum = 0;
  for (int b = 0; b < gridDim.x; b++) sum += work[32 + b * 32 + T];
  out[T] = sum;
}

TWIN(atomic_sums_then_ticket) {
  float* sum = (float*)work + 1;
  atomicAdd(sum, in[B]);
  if (!fault) __threadfence();
  if (atomicAdd(work, 1) == gridDim.x - 1) out[0] = *sum;
}

TWIN(stale_cache) {
  work[T] = in[T];
  __syncthreads();
  out[T] = fault ? __ldg(work + (T ^ 32)) : work[T ^ 32];
}

TWIN(release_chain) {
  // Each block waits for the next one, so no order of whole blocks would do.
  int sum = 1;
  if (B + 1 < gridDim.x) {
    int ready;
    do {
      asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(ready) : "l"(work + B + 1) : "memory");
    } while (!ready);
    sum += out[B + 1];
  }
  out[B] = sum;
  if (fault) asm volatile("st.relaxed.gpu.u32 [%0], 1;" ::"l"(work + B) : "memory");
  else asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(work + B) : "memory");
}

// ---- Asynchronous copies ----

// `fault` waits for too few groups (1), or leaves out the barrier after the wait (2).
TWIN(two_stages) {
  __shared__ int s[2][64];
  for (int stage = 0; stage < 2; stage++) {
    __pipeline_memcpy_async(&s[stage][T], in + stage * 64 + T, 4);
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  if (fault != 2) __syncthreads();
  out[T] = s[fault == 1][T ^ 32];
  __pipeline_wait_prior(0);
}

TWIN(uncommitted_copy) {
  __shared__ int s[32];
  __pipeline_memcpy_async(s + T, in + T, 4);
  if (T % 2 == 0 || !fault) __pipeline_commit();
  __pipeline_wait_prior(0);
  out[T] = s[T];
}

TWIN(copy_of_a_prefix) {
  __shared__ __align__(16) int s[4];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\n cp.async.wait_all;"
               ::"r"((unsigned)__cvta_generic_to_shared(s)), "l"(in + 1020 + 4 * fault), "r"(5)
               : "memory");
  out[0] = s[0] + s[1] + s[2] + s[3];
}

TWIN(copy_through_mbarrier) {
  __shared__ __align__(16) int s[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (T == 0) init(&barrier, 64);
  __syncthreads();
  if (T % 4 == 0) cuda::memcpy_async(s + T, in + T, cuda::aligned_size_t<16>(16), barrier);
  if (fault) __syncthreads();
  else barrier.arrive_and_wait();
  out[T] = s[T ^ 32];
}

// ---- Barriers and progress ----

TWIN(barrier_in_branch) {
  __shared__ int s[64];
  s[T] = in[T];
  if (T < 16 || !fault) __syncthreads();
  out[T] = s[T];
}

TWIN(barrier_skipped_in_loop) {
  __shared__ volatile int s[32];
#pragma unroll 1
  for (int step = 0; step < in[2]; step++) {
    if (T < 16 || !fault) __syncthreads();
    s[T] = step;
  }
  if (T == 0) out[0] = s[0];
}

TWIN(barrier_then_shuffle) {
  if (T < 16 || !fault) __syncthreads();
  out[T] = warp_sum(1);
}

TWIN(barrier_in_each_branch) {
  if (T < (fault ? 16 : 64)) asm volatile("bar.sync 0; // one" ::: "memory");
  else asm volatile("bar.sync 0; // other" ::: "memory");
  out[T] = 1;
}

TWIN(early_exit) {
  __shared__ int s[64];
  if (T >= 40) return;
  s[T] = in[T];
  __syncthreads();
  out[T] = s[39 - T + fault];
}

TWIN(barrier_count) {
  asm volatile("bar.sync 1, %0;" ::"r"(64 + 32 * fault) : "memory");
  out[T] = 1;
}

TWIN(barrier_number) {
  asm volatile("bar.sync %0;" ::"r"(15 + fault) : "memory");
  out[T] = 1;
}

TWIN(mbarrier_count) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (T == 0) init(&barrier, 64 + fault);
  __syncthreads();
  barrier.arrive_and_wait();
  out[T] = 1;
}

TWIN(grid_barrier) {
  if (T == 0) {
    atomicAdd(work, 1);
    while (*(volatile int*)work < gridDim.x + fault) {}
  }
  __syncthreads();
  if (B == 0) out[T] = 1;
}

TWIN(stuck_loop) {
  int sum = 0;
  for (int k = 0; k < 8; k += 1 - fault) asm volatile("or.b32 %0, %0, %1;" : "+r"(sum) : "r"(in[k]));
  out[0] = sum;
}

TWIN(counting_loop) {
  long long i = 0;
  for (; i != 64; i += 2 + fault) atomicAdd(work, 1);
  out[0] = i;
}

TWIN(trap) {
  if (fault) __trap();
  out[0] = 1;
}
