// CUB's warp and block collectives.
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

struct Best {
  float value;
  int index;
};

struct Greater {
  __device__ Best operator()(const Best& a, const Best& b) const { return b.value > a.value ? b : a; }
};

// launch block_reductions 3 96 0 f32*288 out*48 i32=77
extern "C" __global__ void block_reductions(const float* x, float4* y, int valid) {
  using Shuffling = cub::BlockReduce<float, 96>;
  using Raking = cub::BlockReduce<float, 96, cub::BLOCK_REDUCE_RAKING>;
  using Choosing = cub::BlockReduce<Best, 96>;
  __shared__ union {
    Shuffling::TempStorage shuffling;
    Raking::TempStorage raking;
    Choosing::TempStorage choosing;
  } temp;
  const float value = x[blockIdx.x * 96 + threadIdx.x];
  const float some = Shuffling(temp.shuffling).Sum(value, valid);
  __syncthreads();
  const float all = Raking(temp.raking).Sum(value);
  __syncthreads();
  const Best best = Choosing(temp.choosing).Reduce(Best{value, (int)threadIdx.x}, Greater());
  if (threadIdx.x == 0) y[blockIdx.x] = make_float4(some, all, best.value, best.index);
}

// A block that does not fill its last warp.
// launch ragged_block 2 50 0 f64*100 out*16
extern "C" __global__ void ragged_block(const double* x, double* y) {
  using Reduce = cub::BlockReduce<double, 50>;
  __shared__ Reduce::TempStorage temp;
  const double sum = Reduce(temp).Sum(x[blockIdx.x * 50 + threadIdx.x]);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

// launch warp_collectives 1 64 0 u8*256 out*1024
extern "C" __global__ void warp_collectives(const int* x, int4* y) {
  __shared__ cub::WarpReduce<int>::TempStorage whole[2];
  __shared__ cub::WarpReduce<float, 8>::TempStorage eights[8];
  __shared__ cub::WarpScan<int>::TempStorage scans[2];
  const int t = threadIdx.x, value = x[t] >> 8;
  const bool head = t % 32 == 0 || value % 5 == 0;
  const int sum = cub::WarpReduce<int>(whole[t / 32]).Sum(value);
  const int segment = cub::WarpReduce<int>(whole[t / 32]).HeadSegmentedSum(value, head);
  const float eight = cub::WarpReduce<float, 8>(eights[t / 8]).Sum(float(value));
  int before;
  cub::WarpScan<int>(scans[t / 32]).ExclusiveSum(value, before);
  y[t] = make_int4(t % 32 ? 0 : sum, head ? segment : 0, t % 8 ? 0 : int(eight), before);
}

// launch load_scan_store 1 64 0 f32*250 out*1000 i32=250
extern "C" __global__ void load_scan_store(const float* x, float* y, int n) {
  using Load = cub::BlockLoad<float, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<float, 64>;
  using Store = cub::BlockStore<float, 64, 4, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } temp;
  float items[4];
  Load(temp.load).Load(x, items, n, 0.f);
  __syncthreads();
  Scan(temp.scan).InclusiveSum(items, items);
  __syncthreads();
  Store(temp.store).Store(y, items, n);
}

// launch sort_and_count 1 64 0 f32*128 out*512 out*64
extern "C" __global__ void sort_and_count(const float* x, float* sorted, unsigned* counts) {
  using Sort = cub::BlockRadixSort<float, 64, 2>;
  using Histogram = cub::BlockHistogram<unsigned char, 64, 2, 16, cub::BLOCK_HISTO_ATOMIC>;
  __shared__ Sort::TempStorage sort;
  __shared__ Histogram::TempStorage histogram;
  __shared__ unsigned bins[16];
  float keys[2];
  cub::LoadDirectBlocked(threadIdx.x, x, keys);
  Sort(sort).SortDescending(keys);
  cub::StoreDirectBlocked(threadIdx.x, sorted, keys);
  unsigned char samples[2];
  for (int i = 0; i < 2; i++) samples[i] = __float_as_uint(keys[i]) >> 20 & 15;
  Histogram(histogram).Histogram(samples, bins);
  __syncthreads();
  if (threadIdx.x < 16) counts[threadIdx.x] = bins[threadIdx.x];
}
