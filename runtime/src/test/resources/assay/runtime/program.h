// What nvcc and CUDA's headers would give a program, so that the tests need only a C compiler.
// Functions are called without prototypes, so each argument must have its exact type.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { unsigned x, y, z; } dim3;
typedef void *handle;
enum { TO_DEVICE = 1, TO_HOST, ON_DEVICE, INFERRED };
enum { NON_BLOCKING = 1 };
enum { GLOBAL, THREAD_LOCAL, RELAXED };
enum { COOPERATIVE = 2, CLUSTER = 4, DEPENDENT = 6 };
#define LEGACY ((handle)0)
#define PER_THREAD ((handle)2)
#define INTS(n) ((size_t)(n) * sizeof(int))
#define ARGS(...) ((void *[]){__VA_ARGS__})
#define INT(value) (&(int){value})

void **__cudaRegisterFatBinary();
const char *cudaGetErrorName(), *cudaGetErrorString();

__asm__(".section .rodata\n.align 8\nfatbin: .incbin \"" FATBIN "\"\n.text");
extern const char fatbin[];

#define KERNELS(each) \
  each(fill) each(copy) each(steer) each(tally) each(mark) each(symbols) each(bounded) each(say) each(insist) \
  each(rotate) each(follow) each(announce) each(neighbour) each(await) each(spin) each(flag_only)
#define STUB(name) static char name[1];
#define REGISTER(name) __cudaRegisterFunction(module, name, #name, #name, -1, NULL, NULL, NULL, NULL, NULL);
KERNELS(STUB)
static int offsets[4], total, *shared_count;
static void **module;

__attribute__((constructor)) static void register_all(void) {
  static struct { unsigned magic, version; const void *data, *more; } wrapper = {0x466243b1, 1, fatbin};
  module = __cudaRegisterFatBinary(&wrapper);
  KERNELS(REGISTER)
  __cudaRegisterVar(module, offsets, "offsets", "offsets", 0, sizeof offsets, 1, 0);
  __cudaRegisterVar(module, &total, "total", "total", 0, sizeof total, 0, 0);
  __cudaRegisterManagedVar(module, &shared_count, "shared_count", "shared_count", 0, INTS(1), 0, 0);
  __cudaRegisterFatBinaryEnd(module);
}

static int launch(void *kernel, unsigned grid, unsigned block, size_t shared, handle stream, void **args) {
  return cudaLaunchKernel(kernel, (dim3){grid, 1, 1}, (dim3){block, 1, 1}, args, shared, stream);
}

static int launch_with(int id, int value, void *kernel, unsigned grid, handle stream, void **args) {
  struct { long id; int value[16]; } attribute = {id, {value, 1, 1}};
  struct { dim3 grid, block; size_t shared; handle stream; void *attributes; unsigned count; } configuration = {
      {grid, 1, 1}, {1, 1, 1}, 0, stream, &attribute, 1};
  return cudaLaunchKernelExC(&configuration, kernel, args);
}

static int launch_fill(handle stream, int *y, int n, int value) {
  return launch(fill, (n + 63) / 64, 64, 0, stream, ARGS(&y, &n, &value));
}

static int launch_copy(handle stream, int *y, int *x, int n) {
  return launch(copy, (n + 63) / 64, 64, 0, stream, ARGS(&y, &x, &n));
}

static handle new_stream(int flags) {
  handle stream;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

static handle new_event(void) {
  handle event;
  cudaEventCreate(&event);
  return event;
}

static void order(handle first, handle second) {
  handle event = new_event();
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event, 0);
}

static int *on_device(int n) {
  int *memory;
  cudaMalloc(&memory, INTS(n));
  return memory;
}

static int *pinned(int n) {
  int *memory;
  cudaMallocHost(&memory, INTS(n));
  return memory;
}

static int fetch(const int *address) {
  int value = -1;
  cudaMemcpy(&value, address, INTS(1), TO_HOST);
  return value;
}

// Reserves two granules, and maps the first `mapped` of them.
enum { GRANULE = 2 << 20 };
static int on_this_device[8] = {1, 0, 1}, read_write[] = {1, 0, 3};
static int *reserved(int mapped) {
  char *base;
  cuMemAddressReserve(&base, 2L * GRANULE, 0L, 0L, 0L);
  for (long i = 0; i < mapped; i++) {
    handle physical;
    cuMemCreate(&physical, (long)GRANULE, on_this_device, 0L);
    cuMemMap(base + i * GRANULE, (long)GRANULE, 0L, physical, 0L);
    cuMemRelease(physical);
  }
  cuMemSetAccess(base, (long)mapped * GRANULE, read_write, 1L);
  return (int *)base;
}
