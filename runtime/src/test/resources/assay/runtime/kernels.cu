// The kernels of the test programs. `remake` turns them into the fat binaries beside this file.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>

__constant__ int offsets[4] = {1, 2, 3, 4};
__device__ int total = 5;
__managed__ int shared_count = 7;

struct Span { char tag; int *values; int count; };

extern "C" {
__global__ void fill(int *y, int n, int value) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = value + i;
}
__global__ void copy(int *y, const int *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i];
}
__global__ void steer(int *y, const int *x) { y[x[0] & 1] = 1; }
__global__ void tally(int *y) { atomicAdd(y, 1); }
__global__ void mark(char skip, Span span) { span.values[span.count - 1] = span.tag + skip; }
__global__ void symbols(int *y) {
  y[0] = offsets[3] + total++;
  y[0] += shared_count++;
}
__global__ void __launch_bounds__(128) bounded(int *y) {
  __shared__ int part[128];
  part[threadIdx.x] = threadIdx.x;
  __syncthreads();
  y[threadIdx.x] = part[blockDim.x - 1 - threadIdx.x];
}
__global__ void say(int value) { printf("the kernel says %d\n", value); }
__global__ void insist(int value) { assert(value); }
__global__ void rotate(int *y, int *x) {
  x[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  y[blockIdx.x] = x[(blockIdx.x + 1) % gridDim.x];
}
__global__ void follow(int *y, const int *x, int early) {
  int value = early ? x[0] : 0;
  if (early < 2) cudaGridDependencySynchronize();
  y[0] = early ? value : x[0];
}
__global__ void announce(int *y, volatile int *flag) {
  y[0] = 42;
  __threadfence_system();
  *flag = 1;
}
__global__ void neighbour(int *y) {
  __shared__ int own;
  auto cluster = cooperative_groups::this_cluster();
  own = 10 + cluster.block_rank();
  cluster.sync();
  y[blockIdx.x] = *cluster.map_shared_rank(&own, cluster.block_rank() ^ 1);
  cluster.sync();
}
__global__ void await(volatile int *flag) { while (!*flag) {} }
__global__ void spin(volatile int *y) { for (;;) ++*y; }
__global__ void flag_only(int *y, volatile int *flag) {
  y[0] = 42;
  *flag = 1;
}
}
