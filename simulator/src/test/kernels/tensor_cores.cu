// Tensor-core kernels, through wmma and through inline PTX.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <stdint.h>

using namespace nvcuda;

template <int M, int N, int K, typename In, typename Sum, typename Stored>
__device__ void wmma_tile(const Stored* a, const Stored* b, Sum* c, int depth) {
  wmma::fragment<wmma::matrix_a, M, N, K, In, wmma::row_major> fa;
  wmma::fragment<wmma::matrix_b, M, N, K, In, wmma::col_major> fb;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> sum;
  wmma::fill_fragment(sum, Sum(0));
  const int warp = threadIdx.x / 32;
  for (int k = 0; k < depth; k += K) {
    wmma::load_matrix_sync(fa, a + k, depth);
    wmma::load_matrix_sync(fb, b + warp * N * depth + k, depth);
    wmma::mma_sync(sum, fa, fb, sum);
  }
  // Shows which element each lane holds.
  for (int i = 0; i < sum.num_elements; i++) sum.x[i] = sum.x[i] + Sum(int(threadIdx.x) + i);
  wmma::store_matrix_sync(c + warp * M * N, sum, N, wmma::mem_row_major);
}

// launch wmma_f16 1 64 0 f16*1024 f16*2048 out*1024
extern "C" __global__ void wmma_f16(const half* a, const half* b, half* c) {
  wmma_tile<16, 16, 16, half>(a, b, c, 64);
}

// launch wmma_bf16 1 64 0 bf16*512 bf16*4096 out*2048
extern "C" __global__ void wmma_bf16(const nv_bfloat16* a, const nv_bfloat16* b, float* c) {
  wmma_tile<8, 32, 16, nv_bfloat16>(a, b, c, 64);
}

// launch wmma_tf32 1 64 0 f32*1024 f32*2048 out*2048
extern "C" __global__ void wmma_tf32(const float* a, const float* b, float* c) {
  wmma_tile<16, 16, 8, wmma::precision::tf32>(a, b, c, 64);
}

// launch wmma_s8 1 64 0 u8*2048 u8*1024 out*2048
extern "C" __global__ void wmma_s8(const signed char* a, const signed char* b, int* c) {
  wmma_tile<32, 8, 16, signed char>(a, b, c, 64);
}

// Rows of the tile beyond m are never written, and their outputs are never used.
// launch wmma_padded_rows 2 32 0 f16*144 f16*1536 out*384 i32=3
extern "C" __global__ void wmma_padded_rows(const half* x, const half* w, float* y, int m) {
  __shared__ __align__(32) half tile[16][24];
  __shared__ __align__(32) float result[16][16];
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0.f);
  for (int k = 0; k < 48; k += 16) {
    for (int i = threadIdx.x; i < m * 16; i += 32) tile[i / 16][i % 16] = x[i / 16 * 48 + k + i % 16];
    __syncwarp();
    wmma::load_matrix_sync(a, &tile[0][0], 24);
    wmma::load_matrix_sync(b, w + k * 32 + blockIdx.x * 16, 32);
    wmma::mma_sync(sum, a, b, sum);
    __syncwarp();
  }
  wmma::store_matrix_sync(&result[0][0], sum, 16, wmma::mem_col_major);
  __syncwarp();
  for (int i = threadIdx.x; i < m * 16; i += 32) {
    y[i / 16 * 32 + blockIdx.x * 16 + i % 16] = result[i % 16][i / 16];
  }
}

__device__ inline uint32_t shared_address(const void* p) { return __cvta_generic_to_shared(p); }

__device__ inline void mma_f16(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9},"
      " {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ inline void copy_if(void* to, const void* from, bool wanted) {
  asm volatile("{\n .reg .pred p;\n setp.ne.b32 p, %0, 0;\n"
               " @p cp.async.cg.shared.global [%1], [%2], 16;\n}\n" ::"r"((int)wanted),
               "r"(shared_address(to)), "l"(from));
}

// Three stages of swizzled tiles. Rows of A beyond m stay unwritten.
// launch staged_mma 1 128 0 f16*1600 f16*10240 out*640 i32=5 i32=320
extern "C" __global__ void __launch_bounds__(128)
    staged_mma(const half* x, const half* w, float* y, int m, int depth) {
  constexpr int kStages = 3;
  __shared__ int4 xs[kStages][16 * 8], ws[kStages][64 * 4];
  const int t = threadIdx.x, lane = t % 32, warp = t / 32, tiles = depth / 64;
  auto fetch = [&](int tile) {
    if (tile < tiles) {
      const int row = t / 8;
      copy_if(&xs[tile % kStages][row * 8 + (t % 8 ^ row % 8)],
              x + row * depth + tile * 64 + t % 8 * 8, row < m);
      for (int i = t; i < 256; i += 128) {
        __pipeline_memcpy_async(&ws[tile % kStages][i], w + tile * 2048 + i * 8, 16);
      }
    }
    __pipeline_commit();
  };
  for (int tile = 0; tile < kStages - 1; tile++) fetch(tile);
  float sum[4] = {};
  for (int tile = 0; tile < tiles; tile++) {
    asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2));
    __syncthreads();
    fetch(tile + kStages - 1);
    for (int step = 0; step < 4; step++) {
      uint32_t a[4], b[2];
      const int row = lane % 16;
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                   : "r"(shared_address(&xs[tile % kStages][row * 8 + ((step * 2 + lane / 16) ^ row % 8)])));
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
                   : "=r"(b[0]), "=r"(b[1])
                   : "r"(shared_address(&ws[tile % kStages][(step * 16 + row) * 4 + warp])));
      mma_f16(sum, a, b);
    }
  }
  if (lane / 4 < m) {
    reinterpret_cast<float2*>(y)[lane / 4 * 16 + warp * 4 + lane % 4] = make_float2(sum[0], sum[1]);
  }
}

// Blocks add to the output in turn, under a lock that counts.
// launch serial_split_k 4 32 0 f16*1024 f16*512 out*4 out*512
extern "C" __global__ void serial_split_k(const uint4* x, const uint2* w, int* lock, float4* y) {
  const int t = blockIdx.x * 32 + threadIdx.x;
  float sum[4] = {};
  mma_f16(sum, {x[t].x, x[t].y, x[t].z, x[t].w}, {w[t].x, w[t].y});
  if (threadIdx.x == 0) {
    int turn;
    do {
      asm volatile("ld.global.acquire.gpu.b32 %0, [%1];" : "=r"(turn) : "l"(lock) : "memory");
    } while (turn != blockIdx.x);
  }
  __syncthreads();
  const float4 before = __ldcg(y + threadIdx.x);
  __stcg(y + threadIdx.x, {before.x + sum[0], before.y + sum[1], before.z + sum[2], before.w + sum[3]});
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("fence.acq_rel.gpu;\n red.relaxed.gpu.global.add.s32 [%0], 1;" ::"l"(lock) : "memory");
  }
}
