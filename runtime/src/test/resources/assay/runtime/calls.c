// Prints what CUDA's calls return, sound and unsound. The simulator must print what a GPU does.
#include <pthread.h>

#include "program.h"

#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))
// Also asks for the error, as a program must for the refusal to be no fault.
#define TRY(call) (printf("%s = %d", #call, call), printf(", then %d\n", cudaGetLastError()))

static int host[1024], number, other;
static size_t size;
static int *d, *e;
static handle s, t, graph, runnable;

static void device(void) {
  puts("-- device");
  TRY(cudaSetDevice(99));
  TRY(cudaDeviceGetAttribute(&number, 9999, 0));
  int ids[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 19, 31, 39, 41, 75, 76, 78, 81, 82, 83, 89, 91, 95, 97, 106, 111, 115, 120};
  for (int i = 0; i < sizeof ids / sizeof *ids; i++) {
    cudaDeviceGetAttribute(&number, ids[i], 0);
    printf("attribute %d = %d\n", ids[i], number);
  }
  int properties[252];
  cudaGetDeviceProperties(properties, 0);
  printf("sm_%d%d, %d multiprocessors, %d shared\n", properties[90], properties[91], properties[96], properties[168]);
  SHOW((cudaDeviceGetStreamPriorityRange(&number, &other), other));
  SHOW((cudaDeviceGetLimit(&size, 0), size));
  SHOW((cudaGetDeviceFlags(&number), number));
  int codes[] = {0, 1, 2, 3, 9, 12, 13, 21, 52, 98, 100, 101, 200, 201, 209, 215, 218, 301, 400, 401, 500, 600, 700, 701, 702, 704,
                 705, 710, 712, 713, 716, 719, 720, 800, 801, 900, 901, 902, 903, 904, 905, 906, 907, 908, 910, 912, 999, 12345};
  for (int i = 0; i < sizeof codes / sizeof *codes; i++) {
    const char *name = NULL;
    cuGetErrorName(codes[i], &name);
    printf("%d %s %s: %s\n", codes[i], cudaGetErrorName(codes[i]), name ? name : "-", cudaGetErrorString(codes[i]));
  }
  SHOW((cudaSetDevice(99), cudaSetDevice(0), cudaPeekAtLastError()));
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
}

static int type_of(void *address) {
  int attributes[22];
  cudaPointerGetAttributes(attributes, address);
  return attributes[0];
}

static void memory(void) {
  puts("-- memory");
  int *p = host, *h = pinned(16);
  TRY(cudaMalloc(&p, 0L));
  SHOW(p);
  TRY(cudaMalloc(&p, 1L << 44));
  TRY(cudaMalloc(NULL, 4L));
  TRY(cudaFree(NULL));
  TRY(cudaFree(d + 1));
  TRY(cudaFree(host));
  TRY(cudaFree(h));
  TRY(cudaFreeHost(d));
  TRY((p = on_device(1), cudaFree(p), cudaFree(p)));
  TRY(cudaMallocManaged(&p, 64L, 0));
  TRY(cudaMallocManaged(&p, 64L, 1));
  printf("types %d %d %d %d\n", type_of(host), type_of(h), type_of(d + 3), type_of(p));
  SHOW((p[0] = 6, launch_copy(s, p + 1, p, 1), cudaStreamSynchronize(s), p[1]));
  TRY(cudaFree(p));
  SHOW((launch_fill(s, h, 16, 3), cudaStreamSynchronize(s), h[15]));
  SHOW((cudaHostGetDevicePointer(&p, h + 1, 0), p == h + 1));
  TRY(cudaHostGetDevicePointer(&p, host, 0));
  SHOW((cudaHostGetFlags(&number, h), number));
  p = aligned_alloc(4096, 8192);
  TRY(cudaHostUnregister(p));
  TRY(cudaHostRegister(p, 8192L, 0));
  TRY(cudaHostRegister(p, 8192L, 0));
  SHOW((launch_fill(s, p, 2048, 1), cudaStreamSynchronize(s), p[2047]));
  TRY(cudaHostUnregister(p));
  SHOW((cudaMallocPitch(&p, &size, 100L, 3L), size));
  TRY(cudaMallocAsync(&p, 64L, s));
  TRY(launch_fill(s, p, 16, 0));
  TRY(cudaFreeAsync(p, s));
  TRY(cudaFreeAsync(host, s));
}

static void copies(void) {
  puts("-- copies");
  for (int i = 0; i < 256; i++) host[i] = i;
  TRY(cudaMemcpy(d, host, INTS(256), TO_DEVICE));
  TRY(cudaMemcpy(d, host, INTS(257), TO_DEVICE));
  TRY(cudaMemcpy(host, d + 255, INTS(2), TO_HOST));
  TRY(cudaMemcpy(host, d, INTS(1), TO_DEVICE));
  TRY(cudaMemcpy(d, host, INTS(1), TO_HOST));
  TRY(cudaMemcpy(d, host, INTS(1), ON_DEVICE));
  TRY(cudaMemcpy(e, d, INTS(1), TO_DEVICE));
  TRY(cudaMemcpy(e, d, INTS(1), 0));
  TRY(cudaMemcpy(d, host, INTS(1), 7));
  TRY(cudaMemcpy(NULL, host, INTS(1), TO_DEVICE));
  TRY(cudaMemcpy(NULL, NULL, 0L, TO_DEVICE));
  TRY(cudaMemset(d + 255, 0, 5L));
  TRY(cudaMemset(host, 0, 4L));
  TRY(cudaMemcpy2D(e, 8L, d, 64L, 12L, 4L, ON_DEVICE));
  TRY(cudaMemcpy2D(e, 16L, d + 1, 64L, 12L, 4L, ON_DEVICE));
  SHOW(fetch(e + 14));
  SHOW((cudaMemset2D(e, 16L, 1, 4L, 2L), fetch(e + 4) + fetch(e + 5)));
  long box[20] = {0, 4, 1, 1, (long)d, 32, 32, 4, 0, 0, 0, 0, (long)(host + 512), 8, 8, 2, 8, 2, 2, TO_HOST};
  SHOW((cudaMemcpy3D(box), host[519]));
  puts("-- symbols");
  SHOW((cudaMemcpyFromSymbol(&number, offsets, 4L, 8L, TO_HOST), number));
  TRY(cudaMemcpyToSymbol(offsets, INT(100), 4L, 12L, TO_DEVICE));
  TRY(cudaMemcpyToSymbol(offsets, host, 8L, 12L, TO_DEVICE));
  TRY(cudaMemcpyToSymbol(offsets, host, 4L, 0L, TO_HOST));
  TRY(cudaMemcpyToSymbol(host, host, 4L, 0L, TO_DEVICE));
  SHOW((cudaGetSymbolSize(&size, offsets), size));
  SHOW((__cudaInitModule(module), *shared_count += 10));
  SHOW((launch(symbols, 1, 1, 0, LEGACY, ARGS(&e)), fetch(e)));
  SHOW(*shared_count);
  int *address;
  SHOW((cudaGetSymbolAddress(&address, &total), fetch(address)));
}

static int occupancy(void *kernel, int threads, size_t shared) {
  return number = -1, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, kernel, threads, shared), number;
}

static void launches(void) {
  puts("-- launches");
  void **args = ARGS(&d, INT(0), INT(0));
  TRY(launch(fill, 0, 32, 0, LEGACY, args));
  TRY(launch(fill, 1, 1025, 0, LEGACY, args));
  TRY(cudaLaunchKernel(fill, (dim3){1, 65536, 1}, (dim3){1, 1, 1}, args, 0L, LEGACY));
  TRY(launch(bounded, 1, 256, 0, LEGACY, args));
  TRY(launch(host, 1, 1, 0, LEGACY, args));
  TRY(launch(fill, 1, 1, 49153, LEGACY, args));
  TRY(launch(bounded, 1, 1, 49152, LEGACY, args));
  SHOW(occupancy(fill, 64, 100000));
  TRY(cudaFuncSetAttribute(fill, 8, 232449));
  TRY(cudaFuncSetAttribute(fill, 8, 100000));
  TRY(cudaFuncSetAttribute(fill, 9, 101));
  TRY(launch(fill, 1, 1, 100000, LEGACY, args));
  printf("occupancy %d %d %d %d %d %d %d\n", occupancy(fill, 32, 0), occupancy(fill, 96, 0), occupancy(fill, 1024, 0),
         occupancy(fill, 64, 100000), occupancy(fill, 64, 20000), occupancy(bounded, 128, 8000), occupancy(bounded, 256, 0));
  int a[36];
  cudaFuncGetAttributes(a, bounded);
  printf("shared %d, constant %d, local %d, threads %d, ptx %d, binary %d, dynamic %d, carveout %d\n", a[0], a[2], a[4], a[6], a[8],
         a[9], a[11], a[12]);
  struct { char tag; int *values; int count; } span = {40, e, 3};
  SHOW((launch(mark, 1, 1, 0, LEGACY, ARGS(&(char){2}, &span)), fetch(e + 2)));
  TRY(launch_with(COOPERATIVE, 1, rotate, 100000, LEGACY, ARGS(&e, &d)));
  SHOW((launch_with(COOPERATIVE, 1, rotate, 200, LEGACY, ARGS(&e, &d)), fetch(e + 150)));
  SHOW((launch_fill(s, d, 1, 9), launch_with(DEPENDENT, 1, follow, 1, s, ARGS(&e, &d, INT(0))), fetch(e)));
  TRY(launch_with(CLUSTER, 2, neighbour, 3, LEGACY, ARGS(&e)));
  TRY(launch_with(CLUSTER, 16, neighbour, 16, LEGACY, ARGS(&e)));
  SHOW((launch_with(CLUSTER, 2, neighbour, 4, LEGACY, ARGS(&e)), fetch(e + 2)));
  launch(say, 1, 1, 0, LEGACY, ARGS(INT(5)));
  puts("the host speaks first");
  cudaDeviceSynchronize();
}

static void note(void *where) { *(int *)where = cudaDeviceSynchronize(); }

static void streams(void) {
  puts("-- streams");
  handle one = new_event(), two = new_event(), untimed, u;
  float time = -1;
  TRY(cudaStreamCreateWithFlags(&u, 5));
  SHOW((cudaStreamCreateWithPriority(&u, 1, -100), cudaStreamGetPriority(u, &number), number));
  TRY(cudaStreamDestroy(LEGACY));
  TRY(cudaEventQuery(one));
  TRY(cudaEventElapsedTime(&time, one, two));
  TRY(cudaStreamWaitEvent(s, one, 0));
  cudaEventCreateWithFlags(&untimed, 2);
  cudaEventRecord(one, s), launch_fill(s, d, 256, 0), cudaEventRecord(two, s), cudaEventRecord(untimed, s);
  TRY(cudaStreamSynchronize(s));
  TRY(cudaEventElapsedTime(&time, one, untimed));
  SHOW((cudaEventElapsedTime(&time, one, two), time > 0));
  SHOW((cudaLaunchHostFunc(s, note, &number), cudaStreamSynchronize(s), number));
}

static void *allocate_elsewhere(void *result) { return *(int *)result = cudaMalloc(&(int *){0}, 4L), NULL; }
static void *end_elsewhere(void *result) { return *(int *)result = cudaStreamEndCapture(s, &graph), NULL; }

static int in_thread(void *(*work)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, &number);
  pthread_join(thread, NULL);
  return number;
}

#define CAPTURED(mode, call)                                                            \
  (cudaStreamBeginCapture(s, mode), printf("%s, %s = %d", #mode, #call, call),          \
   printf(", status %d", (cudaStreamIsCapturing(s, &other), other)),                    \
   printf(", end %d\n", cudaStreamEndCapture(s, &graph)), cudaGetLastError(), cudaDeviceSynchronize())

static void captures(void) {
  puts("-- captures");
  handle event = new_event(), earlier = new_event();
  int *p, *q = on_device(1);
  cudaEventRecord(earlier, t);
  TRY(cudaStreamBeginCapture(LEGACY, GLOBAL));
  TRY(cudaStreamEndCapture(s, &graph));
  CAPTURED(GLOBAL, cudaStreamBeginCapture(s, GLOBAL));
  CAPTURED(GLOBAL, cudaMalloc(&p, 4L));
  CAPTURED(RELAXED, cudaMalloc(&p, 4L));
  CAPTURED(GLOBAL, cudaMallocHost(&p, 4L));
  CAPTURED(GLOBAL, cudaFree(q));
  CAPTURED(GLOBAL, in_thread(allocate_elsewhere));
  CAPTURED(THREAD_LOCAL, in_thread(allocate_elsewhere));
  CAPTURED(RELAXED, cudaStreamSynchronize(s));
  CAPTURED(RELAXED, cudaStreamQuery(s));
  CAPTURED(RELAXED, cudaDeviceSynchronize());
  CAPTURED(GLOBAL, cudaStreamSynchronize(t));
  CAPTURED(RELAXED, cudaStreamSynchronize(t));
  CAPTURED(GLOBAL, cudaEventSynchronize(earlier));
  CAPTURED(GLOBAL, cudaEventQuery(earlier));
  CAPTURED(RELAXED, launch_fill(LEGACY, d, 1, 0));
  CAPTURED(GLOBAL, launch_fill(t, d, 1, 0));
  CAPTURED(GLOBAL, cudaMemcpy(d, host, 4L, TO_DEVICE));
  CAPTURED(GLOBAL, cudaMemcpyAsync(host, d, 4L, TO_HOST, s));
  CAPTURED(GLOBAL, cudaStreamIsCapturing(LEGACY, &number));
  CAPTURED(GLOBAL, cudaStreamWaitEvent(s, earlier, 0));
  CAPTURED(RELAXED, (cudaEventRecord(event, s), cudaEventSynchronize(event)));
  CAPTURED(GLOBAL, (order(s, t), launch_fill(t, d, 1, 0)));
  CAPTURED(GLOBAL, (order(s, t), 0));
  CAPTURED(GLOBAL, (order(s, t), cudaStreamEndCapture(t, &graph)));
  CAPTURED(GLOBAL, (cudaStreamSynchronize(s), launch_fill(s, d, 1, 0)));
  CAPTURED(GLOBAL, launch(fill, 0, 1, 0, s, ARGS(&d, INT(0), INT(0))));
  CAPTURED(GLOBAL, in_thread(end_elsewhere));
  s = new_stream(NON_BLOCKING);
  CAPTURED(GLOBAL, cudaMemcpy(d, host, 4L, TO_DEVICE));
  CAPTURED(GLOBAL, launch_fill(LEGACY, d, 1, 0));
  TRY(cudaDeviceSynchronize());
}

static handle capture(int value, int kernels) {
  cudaStreamBeginCapture(s, GLOBAL);
  launch_fill(s, d, 64, value);
  if (kernels == 2) launch_copy(s, e, d, 64);
  if (kernels == 1) cudaMemcpyAsync(e, d, INTS(64), ON_DEVICE, s);
  cudaStreamEndCapture(s, &graph);
  return graph;
}

static int run(void) { return cudaGraphLaunch(runnable, s), cudaStreamSynchronize(s), fetch(e + 1); }

static void graphs(void) {
  puts("-- graphs");
  long result[3];
  cudaMemset(e, 0, INTS(64)), cudaDeviceSynchronize();
  TRY(cudaGraphInstantiate(&runnable, capture(10, 2), 0L));
  SHOW(fetch(e + 1));
  SHOW(run());
  SHOW((cudaGraphGetNodes(graph, NULL, &size), size));
  TRY(cudaGraphExecUpdate(runnable, capture(20, 2), result));
  SHOW(run());
  TRY(cudaGraphExecUpdate(runnable, capture(30, 0), result));
  SHOW((int)result[0]);
  TRY(cudaGraphExecUpdate(runnable, capture(30, 1), result));
  SHOW((int)result[0]);
  SHOW(run());
  CAPTURED(GLOBAL, cudaGraphLaunch(runnable, s));
  handle first, second;
  struct { void *kernel; dim3 grid, block; unsigned shared; void **args, *extra; } node = {
      fill, {1, 1, 1}, {64, 1, 1}, 0, ARGS(&d, INT(64), INT(40))};
  cudaGraphCreate(&graph, 0);
  TRY(cudaGraphAddMemcpyNode1D(&second, graph, NULL, 0L, e, d, INTS(64), ON_DEVICE));
  TRY(cudaGraphAddKernelNode(&first, graph, NULL, 0L, &node));
  TRY(cudaGraphAddDependencies(graph, &first, &second, NULL, 1L));
  SHOW((cudaGraphInstantiate(&runnable, graph, 0L), run()));
  node.args[2] = INT(50);
  SHOW((cudaGraphExecKernelNodeSetParams(runnable, first, &node), run()));
  int *temporary;
  cudaStreamBeginCapture(s, GLOBAL);
  cudaMallocAsync(&temporary, INTS(2), s), launch_fill(s, temporary, 2, 60), launch_copy(s, e, temporary, 2);
  cudaFreeAsync(temporary, s);
  SHOW((cudaStreamEndCapture(s, &graph), cudaGraphInstantiate(&runnable, graph, 0L), run(), run()));
}

static void *without_context(void *result) { return *(int *)result = cuMemAlloc_v2(&(int *){0}, 4L), NULL; }

static void driver(void) {
  puts("-- driver");
  handle loaded, function, physical;
  int *p, (*found)();
  SHOW(in_thread(without_context));
  SHOW(cuMemAlloc_v2(&p, 0L));
  SHOW(cuModuleLoad(&loaded, "/no/such/file"));
  SHOW(cuModuleLoadData(&loaded, fatbin));
  SHOW(cuModuleGetFunction(&function, loaded, "nothing"));
  SHOW(cuModuleGetFunction(&function, loaded, "mark"));
  SHOW((cuFuncGetParamInfo(function, 1L, &size, NULL), size));
  SHOW((cuModuleGetGlobal_v2(&p, &size, loaded, "total"), fetch(p)));
  struct { char skip; struct { char tag; int *values; int count; } span; } packed = {1, {2, e, 1}};
  size = sizeof packed;
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, LEGACY, NULL, ARGS((void *)1, &packed, (void *)2, &size, NULL)));
  SHOW(fetch(e));
  SHOW(cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, LEGACY, ARGS(&packed.skip, &packed.span), NULL));
  SHOW((cuMemsetD16_v2(e, 0x0102, 2L), fetch(e)));
  SHOW((cuGetProcAddress_v2("cuMemAlloc", &found, 12000, 0L, &number), found(&p, 8L)));
  SHOW(cuGetProcAddress_v2("cuNothing", &found, 12000, 0L, &number));
  SHOW(number);
  p = reserved(2);
  SHOW((launch_fill(LEGACY, p + GRANULE / 4 - 8, 16, 0), cudaMemcpy(host, p + GRANULE / 4 - 8, INTS(16), TO_HOST), host[15]));
  SHOW(cuMemCreate(&physical, 4096L, on_this_device, 0L));
  SHOW(cuMemCreate(&physical, (long)GRANULE, on_this_device, 0L));
  SHOW(cuMemMap(p, (long)GRANULE, 0L, physical, 0L));
  SHOW(cuMemAddressFree(p, 2L * GRANULE));
  SHOW(cuMemUnmap(p, 2L * GRANULE));
  cuMemMap(p, (long)GRANULE, 0L, physical, 0L), cuMemSetAccess(p, (long)GRANULE, read_write, 1L);
  launch_fill(LEGACY, p, 1, 77), cudaDeviceSynchronize(), cuMemUnmap(p, (long)GRANULE);
  p += GRANULE / 4;
  SHOW((cuMemMap(p, (long)GRANULE, 0L, physical, 0L), cuMemSetAccess(p, (long)GRANULE, read_write, 1L), fetch(p)));
}

static void blas(void) {
  puts("-- cuBLAS");
  handle library;
  // 1 to 12 as halves.
  unsigned short halves[] = {0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600, 0x4700, 0x4800, 0x4880, 0x4900, 0x4980, 0x4a00};
  float values[24], two = 2, one = 1, zero = 0, *x = (float *)d, *y = (float *)e;
  for (int i = 0; i < 24; i++) values[i] = i + 1;
  cublasCreate_v2(&library);
  for (int transposed = 0; transposed < 4; transposed++) {
    cudaMemcpy(x, values, sizeof values, TO_DEVICE), cudaMemcpy(y, values, sizeof values, TO_DEVICE);
    cublasSgemm_v2(library, transposed & 1, transposed >> 1, 2, 3, 2, &two, x, 3, x + 8, 4, &one, y, 3);
    float got[9];
    cudaMemcpy(got, y, sizeof got, TO_HOST);
    for (int i = 0; i < 9; i++) printf("%g%c", got[i], i == 8 ? '\n' : ' ');
  }
  cudaMemcpy(x, halves, sizeof halves, TO_DEVICE);
  SHOW(cublasGemmStridedBatchedEx(library, 1, 0, 2, 1, 2, &one, x, 2, 2, 4L, x + 4, 2, 2, 2L, &zero, y, 0, 2, 2L, 2, 68, -1));
  SHOW((cudaMemcpy(values, y, 16L, TO_HOST), values[0] * 1000 + values[3]));
  void *pointers[] = {x, x + 2, y}, **list = (void **)on_device(6);
  cudaMemcpy(list, pointers, sizeof pointers, TO_DEVICE);
  SHOW(cublasGemmBatchedEx(library, 0, 0, 1, 1, 2, &halves[1], list, 2, 1, list + 1, 2, 2, &zero, list + 2, 2, 1, 1, 64, -1));
  SHOW(fetch(e) & 0xffff);
  SHOW(cublasSgemm_v2(library, 0, 0, -1, 1, 1, &one, x, 1, x, 1, &one, y, 1));
  SHOW(cublasDestroy_v2(library));
}

static void failure(const char *how) {
  int *nowhere = (int *)0x1000, *odd = (int *)((char *)d + 1);
  SHOW(!strcmp(how, "assert") ? launch(insist, 1, 1, 0, s, ARGS(INT(0))) : launch_fill(s, !strcmp(how, "wild") ? nowhere : odd, 1, 0));
  TRY(cudaStreamSynchronize(s));
  SHOW(cudaGetLastError());
  TRY(cudaMalloc(&d, 4L));
  TRY(cudaGetDeviceCount(&number));
  TRY(launch_fill(s, e, 1, 0));
  SHOW(cuCtxSynchronize());
}

int main(int count, char **words) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (count == 1) SHOW(cuDeviceGetCount(&number));
  d = on_device(256), e = on_device(256), s = new_stream(0), t = new_stream(NON_BLOCKING);
  if (count > 1) return failure(words[1]), 0;
  device(), memory(), copies(), launches(), streams(), captures(), graphs(), driver(), blas();
  puts("-- reset");
  TRY(cudaDeviceReset());
  TRY(cudaMemcpy(host, d, 4L, TO_HOST));
  SHOW((cudaMemcpyFromSymbol(&number, &total, 4L, 0L, TO_HOST), number));
}
