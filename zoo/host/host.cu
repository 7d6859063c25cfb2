// Sound launchers of one split-K GEMV, and each with a fault in its host code. The kernels are the same in all.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>

enum Fault {
  NONE,
  WORKSPACE_NEVER_GROWS,
  WORKSPACE_KEY_LACKS_M,
  WORKSPACE_SIZED_BY_FLOOR,
  PLAN_CACHED_BY_N,
  REDUCES_ON_DEFAULT_STREAM,
  SIDE_STREAM_NOT_JOINED,
  SIDE_STREAM_STARTS_EARLY,
  WORKSPACE_SHARED_BY_STREAMS,
  LAUNCH_ERROR_IGNORED,
  DIVIDES_BY_ZERO,
  FREES_TOO_SOON,
  STAGING_REUSED,
};

constexpr int PART = 512;

struct Sizes {
  int m, k, n;
};

__global__ void multiply(const __half* x, const __half* weight, float* partial, Sizes sizes, const Sizes* staged = nullptr) {
  if (staged) sizes = *staged;
  size_t n = blockIdx.x, m = blockIdx.y, part = blockIdx.z;
  float sum = 0;
  for (int k = part * PART + threadIdx.x; k < min(sizes.k, int(part + 1) * PART); k += 32) {
    sum += float(x[m * sizes.k + k]) * float(weight[n * sizes.k + k]);
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x == 0) partial[(m * sizes.n + n) * gridDim.z + part] = sum;
}

__global__ void reduce(const float* partial, __half* y, int n, int parts) {
  size_t column = size_t(blockIdx.x) * blockDim.x + threadIdx.x, out = size_t(blockIdx.y) * n + column;
  if (column >= n) return;
  float sum = 0;
  for (int part = 0; part < parts; part++) sum += partial[out * parts + part];
  y[out] = sum;
}

static int parts_of(int k) { return (k + PART - 1) / PART; }

// A workspace for each stream, which only grows.
template <Fault FAULT>
static float* cached_workspace(Sizes sizes, cudaStream_t stream) {
  static struct Entry {
    cudaStream_t stream;
    float* memory;
    size_t key;
  } entries[8];
  Entry* entry = entries;
  while (FAULT != WORKSPACE_SHARED_BY_STREAMS && entry->memory && entry->stream != stream) entry++;
  size_t parts = FAULT == WORKSPACE_SIZED_BY_FLOOR ? std::max(1, sizes.k / PART) : parts_of(sizes.k);
  size_t count = size_t(sizes.m) * sizes.n * parts;
  size_t key = FAULT == WORKSPACE_KEY_LACKS_M ? count / sizes.m : count;
  if (!entry->memory || (key > entry->key && FAULT != WORKSPACE_NEVER_GROWS)) {
    cudaFree(entry->memory);
    *entry = {stream, nullptr, key};
    cudaMalloc(&entry->memory, count * sizeof(float));
  }
  return entry->memory;
}

// The next call overwrites the pinned source, whether or not this copy has run.
static const Sizes* stage(Sizes sizes, cudaStream_t stream) {
  static Sizes *pinned, *on_device;
  if (!pinned) cudaMallocHost(&pinned, sizeof sizes), cudaMalloc(&on_device, sizeof sizes);
  *pinned = sizes;
  cudaMemcpyAsync(on_device, pinned, sizeof sizes, cudaMemcpyHostToDevice, stream);
  return on_device;
}

template <Fault FAULT>
static void cached(const __half* x, const __half* weight, __half* y, Sizes sizes, cudaStream_t stream) {
  static int planned_n, planned_parts;
  if (sizes.n != planned_n || FAULT != PLAN_CACHED_BY_N) planned_n = sizes.n, planned_parts = parts_of(sizes.k);
  int parts = std::min(planned_parts, parts_of(sizes.k));
  float* partial = cached_workspace<FAULT>(sizes, stream);
  const Sizes* staged = FAULT == STAGING_REUSED ? stage(sizes, stream) : nullptr;
  multiply<<<dim3(sizes.n, sizes.m, parts), 32, 0, stream>>>(x, weight, partial, sizes, staged);
  int threads = FAULT == LAUNCH_ERROR_IGNORED ? sizes.n : FAULT == DIVIDES_BY_ZERO ? std::min(sizes.n / 32 * 32, 256) : 256;
  dim3 grid((sizes.n + threads - 1) / threads, sizes.m);
  reduce<<<grid, threads, 0, FAULT == REDUCES_ON_DEFAULT_STREAM ? nullptr : stream>>>(partial, y, sizes.n, parts);
}

// Works on a stream of its own, with memory from that stream's pool, and refuses three rows.
template <Fault FAULT>
static int on_the_side(const __half* x, const __half* weight, __half* y, Sizes sizes, cudaStream_t stream) {
  if (sizes.m == 3) return cudaErrorNotSupported;
  static cudaStream_t side;
  static cudaEvent_t fork, join;
  if (!side) {
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaEventCreate(&fork);
    cudaEventCreate(&join);
  }
  cudaEventRecord(fork, stream);
  if (FAULT != SIDE_STREAM_STARTS_EARLY) cudaStreamWaitEvent(side, fork);
  int parts = parts_of(sizes.k);
  float* partial;
  cudaMallocAsync(&partial, sizeof(float) * sizes.m * sizes.n * parts, side);
  multiply<<<dim3(sizes.n, sizes.m, parts), 32, 0, side>>>(x, weight, partial, sizes);
  if (FAULT == FREES_TOO_SOON) cudaFreeAsync(partial, side);
  reduce<<<dim3((sizes.n + 255) / 256, sizes.m), 256, 0, side>>>(partial, y, sizes.n, parts);
  if (FAULT != FREES_TOO_SOON) cudaFreeAsync(partial, side);
  cudaEventRecord(join, side);
  if (FAULT != SIDE_STREAM_NOT_JOINED) cudaStreamWaitEvent(stream, join);
  return cudaGetLastError();
}

#define EXPORT(name, launcher, fault)                                                                    \
  extern "C" auto name(const __half* x, const __half* weight, __half* y, Sizes sizes, cudaStream_t stream) { \
    return launcher<fault>(x, weight, y, sizes, stream);                                                 \
  }

EXPORT(cached_workspaces, cached, NONE)
EXPORT(workspace_never_grows, cached, WORKSPACE_NEVER_GROWS)
EXPORT(workspace_key_lacks_m, cached, WORKSPACE_KEY_LACKS_M)
EXPORT(workspace_sized_by_floor, cached, WORKSPACE_SIZED_BY_FLOOR)
EXPORT(plan_cached_by_n, cached, PLAN_CACHED_BY_N)
EXPORT(reduces_on_default_stream, cached, REDUCES_ON_DEFAULT_STREAM)
EXPORT(workspace_shared_by_streams, cached, WORKSPACE_SHARED_BY_STREAMS)
EXPORT(launch_error_ignored, cached, LAUNCH_ERROR_IGNORED)
EXPORT(divides_by_zero, cached, DIVIDES_BY_ZERO)
EXPORT(staging_reused, cached, STAGING_REUSED)

EXPORT(side_stream, on_the_side, NONE)
EXPORT(side_stream_not_joined, on_the_side, SIDE_STREAM_NOT_JOINED)
EXPORT(side_stream_starts_early, on_the_side, SIDE_STREAM_STARTS_EARLY)
EXPORT(frees_too_soon, on_the_side, FREES_TOO_SOON)
