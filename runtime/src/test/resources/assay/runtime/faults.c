// faults NAME [sound]: a host program with one fault, or its sound twin. It exits with 0 either way.
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

static int sound, host[4096], *d, *e;
static volatile int sink;
static handle s, t;

#define CASE(name) else if (!strcmp(words[1], name))

static void run_graph(handle stream) {
  handle graph, runnable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph, 0L);
  for (int i = 0; i < 3; i++) cudaGraphLaunch(runnable, stream);
}

static handle library;
static float one = 1, zero;

// Prepares an operand in stream s, and a handle that follows it or not.
static void gemm(int follows) {
  launch_fill(s, d, 64, 0), cublasCreate_v2(&library), cublasSetStream_v2(library, t);
  if (follows) order(s, t), cudaStreamSynchronize(t);
}

static void read_first(void *values) { sink = *(int *)values; }

static void write_last(void *values) { ((int *)values)[63] = 1, puts("written"), fflush(stdout); }

static void save(void *values) { if (write(open("/dev/null", O_WRONLY), values, INTS(64)) != INTS(64)) exit(1); }

static void write_and_signal(void *values) { write_last(values), __atomic_store_n(&sink, 1, __ATOMIC_SEQ_CST); }

static void clear(void *memory) { cudaMemsetAsync(memory, 0, 4L, s); }

// Thrust's name for its copy of a tuple<float, long> to the host.
void fetch_tuple(void) __asm__("_ZN6thrust24trivial_copy_from_deviceISt5tupleIflEEEvv");
void fetch_tuple(void) { cudaMemcpy(host, d, 16L, TO_HOST); }

static void dawdle(void *values) { for (int i = 0; i < 100000; i++) sink++; }

static void *count_up(void *counter) {
  for (int i = 0; i < 2000; i++) ++*(volatile int *)counter;
  return NULL;
}

static void *idle(void *unused) { return pause(), NULL; }

static void launch_graph_copy(void *to, const void *from, int kind) {
  launch_fill(s, d, 64, 7);
  cudaStreamBeginCapture(s, GLOBAL), cudaMemcpyAsync(to, from, INTS(8), kind, s), run_graph(s);
}

static void *fill_own_default_stream(void *y) { return launch_fill(sound ? LEGACY : PER_THREAD, y, 64, 0), NULL; }

int main(int count, char **words) {
  sound = count > 2;
  d = on_device(64);  // the first allocation
  e = on_device(64), s = new_stream(NON_BLOCKING), t = new_stream(NON_BLOCKING);
  if (count < 2) return 2;
  CASE("overrun") {
    for (int i = 0; i < 5; i++) launch_fill(s, d, sound ? 64 : 65, 0);
  }
  CASE("pinned-overrun") launch_fill(s, pinned(64), sound ? 64 : 65, 0);
  CASE("unmapped") launch_fill(s, reserved(sound ? 2 : 1) + GRANULE / 4 - 1, 2, 0);
  CASE("host-pointer") launch_fill(s, sound ? d : host, 1, 0);
  CASE("use-after-free") {
    if (!sound) cudaFree(d);
    launch_fill(s, d, 1, 0);
  }
  CASE("freed-under-graph") {
    cudaStreamBeginCapture(s, RELAXED);
    cudaMemsetAsync(d, 0, 4L, s);
    if (!sound) cudaFree(d);
    run_graph(s);
  }
  CASE("copy-too-long") cudaMemcpy(d, host, INTS(sound ? 64 : 65), TO_DEVICE);
  CASE("launch-ignored") {
    launch_fill(s, d, 1, 0), launch(fill, 1, 1, 50000, s, ARGS(&d, INT(0), INT(0)));
    if (sound) cudaGetLastError();
  }
  CASE("unwritten-output") launch_fill(LEGACY, d, sound ? 64 : 63, 0), cudaMemcpy(host, d, INTS(64), TO_HOST);
  CASE("undefined-reaches-host") {
    launch_fill(LEGACY, d, 60, 0), launch_copy(LEGACY, e, d, 64), cudaMemcpy(d, e, INTS(64), ON_DEVICE);
    cudaMemcpy(host, d, INTS(sound ? 60 : 64), TO_HOST);
  }
  CASE("undefined-steers") {
    launch_fill(s, d, 1, 0), launch_copy(s, e, d, 2);
    launch(steer, 1, 1, 0, s, ARGS(&d, &(int *){sound ? e : e + 1}));
  }
  CASE("sum-not-cleared") {
    if (sound) cudaMemset(d, 0, 4L);
    launch(tally, 2, 32, 0, LEGACY, ARGS(&d)), fetch(d);
  }
  CASE("write-then-read") {
    launch_fill(s, d, 64, 0);
    if (sound) order(s, t);
    launch_copy(t, e, d, 64);
  }
  CASE("read-then-write") {
    launch_fill(s, d, 64, 0), cudaStreamSynchronize(s), launch_copy(t, e, d, 64);
    if (sound) cudaStreamSynchronize(t);
    cudaMemsetAsync(d + 63, 0, 4L, s);
  }
  CASE("halves-overlap") launch_fill(s, d, sound ? 32 : 33, 0), launch_fill(t, d + 32, 32, 0);
  CASE("event-too-early") {
    handle event = new_event();
    cudaEventRecord(event, s), launch_fill(s, d, 64, 0);
    if (sound) cudaEventRecord(event, s);
    cudaStreamWaitEvent(t, event, 0), launch_copy(t, e, d, 64);
  }
  CASE("query-not-heeded") {
    launch_fill(s, d, 64, 0);
    while (cudaStreamQuery(s) && sound) {}
    launch_copy(t, e, d, 64);
  }
  CASE("queries-not-heeded") {
    launch_fill(s, d, 64, 0);
    cudaStreamQuery(s), cudaStreamQuery(s), cudaStreamQuery(s), cudaStreamQuery(s), cudaStreamQuery(s);
    while (sound && cudaStreamQuery(s)) launch_fill(t, e, 64, 0);
    launch_copy(t, e, d, 64);
  }
  CASE("query-after-each-launch") {
    handle event = new_event();
    for (int i = 0; i < 8; i++) launch_fill(s, d, 64, 0), cudaStreamQuery(s);
    while (sound && (cudaEventRecord(event, s), cudaEventQuery(event))) {}
    launch_copy(t, e, d, 64);
  }
  CASE("default-stream-not-awaited") cudaMemset(d, 0, INTS(64)), launch_copy(sound ? new_stream(0) : s, e, d, 64);
  CASE("default-streams-of-threads") {
    pthread_t thread;
    pthread_create(&thread, NULL, fill_own_default_stream, d), pthread_join(thread, NULL);
    fill_own_default_stream(d);
  }
  CASE("count-and-clear") {
    cudaMemset(d, 0, 4L), cudaDeviceSynchronize();
    launch(tally, 1, 1, 0, s, ARGS(&d));
    sound ? launch(tally, 1, 1, 0, t, ARGS(&d)) : launch_fill(t, d, 1, 0);
  }
  CASE("constant-changed") {
    launch(symbols, 1, 1, 0, s, ARGS(&d));
    cudaMemcpyToSymbolAsync(offsets, host, 16L, 0L, TO_DEVICE, sound ? s : t);
  }
  CASE("variable-shared") launch(symbols, 1, 1, 0, s, ARGS(&d)), launch(symbols, 1, 1, 0, sound ? s : t, ARGS(&e));
  CASE("pool-freed-elsewhere") cudaMallocAsync(&d, 256L, s), launch_fill(s, d, 64, 0), cudaFreeAsync(d, sound ? s : t);
  CASE("graph-memory-freed") {
    cudaStreamBeginCapture(s, GLOBAL), cudaMallocAsync(&d, 256L, s);
    if (sound) launch_fill(s, d, 64, 0);
    cudaFreeAsync(d, s), launch_fill(s, sound ? e : d, 64, 0), run_graph(s);
  }
  CASE("graph-memory-not-made") {
    handle graph, runnable;
    cudaStreamBeginCapture(s, GLOBAL), cudaMallocAsync(&d, 256L, s), cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&runnable, graph, 0L);
    for (int i = 0; i < 2; i++) sound && cudaGraphLaunch(runnable, s), launch_fill(s, d, 64, 0), sound && cudaFree(d);
  }
  CASE("graph-memory-kept") {
    handle graph, runnable;
    cudaStreamBeginCapture(s, GLOBAL), cudaMallocAsync(&d, 256L, s), cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&runnable, graph, (long)sound);
    cudaGraphLaunch(runnable, s), cudaGraphLaunch(runnable, s);
  }
  CASE("capture-drops-dependency") {
    cudaStreamBeginCapture(s, GLOBAL), launch_fill(s, d, 64, 0), order(s, t);
    cudaStreamUpdateCaptureDependencies(s, NULL, 0L, !sound);
    launch_copy(s, e, d, 64), order(t, s), run_graph(s);
  }
  CASE("host-function-calls") cudaLaunchHostFunc(s, sound ? read_first : clear, sound ? host : d);
  CASE("graph-branches") {
    cudaStreamBeginCapture(s, GLOBAL);
    order(s, t), launch_fill(s, d, 64, 0);
    if (sound) order(s, t);
    launch_copy(t, e, d, 64), order(t, s), run_graph(s);
  }
  CASE("read-before-dependency") launch_fill(s, d, 1, 0), launch_with(DEPENDENT, 1, follow, 1, s, ARGS(&e, &d, INT(!sound)));
  CASE("dependency-never-awaited") launch_fill(s, d, 1, 0), launch_with(DEPENDENT, !sound, follow, 1, s, ARGS(&e, &d, INT(2)));
  CASE("grid-barrier-not-cooperative") launch_with(COOPERATIVE, sound, rotate, 2, s, ARGS(&e, &d));
  CASE("host-reads-copy") {
    int *h = pinned(64);
    launch_fill(s, d, 64, 0), cudaMemcpyAsync(h, d, INTS(64), TO_HOST, s);
    cudaStreamSynchronize(sound ? s : t);
    sink = h[7];  // the early read
  }
  CASE("host-reads-wrong-half") {
    int *h = pinned(64);
    launch_fill(s, d, 64, 0), cudaMemcpyAsync(h + 32, d, INTS(32), TO_HOST, s);
    for (int i = 0; i < (sound ? 32 : 33); i++) h[i]++;
  }
  CASE("host-reuses-source") {
    int *h = pinned(64);
    cudaMemcpyAsync(d, h, INTS(64), TO_DEVICE, s), launch_copy(s, e, d, 64);
    sink = h[3];
    if (sound) cudaStreamSynchronize(s);
    h[3] = 1;
  }
  CASE("host-reads-managed") {
    cudaMallocManaged(&d, 256L, 1), launch_fill(s, d, 64, 0);
    if (sound) cudaDeviceSynchronize();
    sink = d[0];
  }
  CASE("host-reads-registered") {
    int *h = aligned_alloc(4096, 4096);
    cudaHostRegister(h, 4096L, 0), launch_fill(s, h, 1024, 0);
    sound ? cudaLaunchHostFunc(s, read_first, h), sink = h[0] : (sink = h[0]);
  }
  CASE("host-function-elsewhere") {
    int *h = pinned(64);
    launch_fill(s, d, 64, 0), cudaMemcpyAsync(h, d, INTS(32), TO_HOST, s);
    cudaLaunchHostFunc(t, read_first, h + 32), cudaLaunchHostFunc(sound ? s : t, read_first, h);
  }
  CASE("host-function-reads-first") {
    int *h = pinned(64);
    cudaLaunchHostFunc(s, read_first, h + 32), launch_fill(t, h + 33, 31, 0);
    if (sound) order(s, t);
    launch_fill(t, h, 64, 0);
  }
  CASE("host-function-writes-first") {
    int *h = pinned(64);
    launch_fill(t, h, 32, 0), cudaLaunchHostFunc(s, write_last, h);
    cudaMemcpyAsync(d, h, INTS(sound ? 63 : 64), TO_DEVICE, t);
  }
  CASE("host-function-saves-first") {
    int h[64] = {};
    cudaHostRegister(h, sizeof h, 0), cudaLaunchHostFunc(s, save, h);
    cudaMemsetAsync(h + 9, 0, 4L, sound ? s : t), cudaDeviceSynchronize(), cudaHostUnregister(h);
  }
  CASE("host-reads-busy-page") {
    int *h = pinned(64);
    launch_fill(s, h + 32, 32, 0);
    for (int i = 0; i < 5000; i++) h[i % 32] = i;
    if (sound) cudaStreamSynchronize(s);
    sink = h[40];
  }
  CASE("graph-fills-stack") {
    int h[9] = {};
    launch_graph_copy(h, d, TO_HOST), h[8]++, printf("launched\n"), fflush(stdout);
    if (sound) cudaStreamSynchronize(s);
    return h[2] != 9;
  }
  CASE("graph-reads-heap") {
    int *h = calloc(9, sizeof *h);
    launch_graph_copy(e, h, TO_DEVICE), sink = h[1], free(malloc(100));
    cudaStreamSynchronize(sound ? s : t);
    h[1] = 1;
  }
  CASE("flag-on-device") {
    int *h = pinned(2), *flag = sound ? h + 1 : d;
    launch(flag_only, 1, 1, 0, s, ARGS(&h, &flag));
    while (sound && !*(volatile int *)flag) {}
    sink = h[0];
  }
  CASE("pool-freed-by-host") {
    cudaMallocAsync(&d, 256L, s), launch_fill(s, d, 64, 0);
    if (sound) cudaStreamSynchronize(s);
    cudaFree(d);
  }
  CASE("stream-destroyed") {
    cudaStreamDestroy(s);
    if (launch_fill(s, d, 1, 0) && sound) cudaGetLastError();
  }
  CASE("event-destroyed") {
    handle event = new_event();
    if (!sound) cudaEventDestroy(event);
    cudaEventRecord(event, s);
  }
  CASE("callback-lost") cudaStreamAddCallback(s, sound ? dawdle : NULL, NULL, 0);
  CASE("update-refused") {
    handle first, second, runnable;
    cudaStreamBeginCapture(s, GLOBAL), launch_fill(s, d, 1, 0), cudaStreamEndCapture(s, &first);
    cudaStreamBeginCapture(s, GLOBAL), launch_fill(s, d, 1, 0), launch_fill(s, e, 1, 0), cudaStreamEndCapture(s, &second);
    cudaGraphInstantiate(&runnable, first, 0L);
    if (cudaGraphExecUpdate(runnable, second, host) && sound) cudaGraphInstantiate(&runnable, second, 0L);
    cudaGraphLaunch(runnable, s);
  }
  CASE("gemm-overrun") gemm(1), cublasSgemm_v2(library, 0, 0, 8, 8, 8, &one, d, sound ? 8 : 9, d, 8, &zero, e, 8);
  CASE("gemm-adds-unwritten") gemm(1), cublasSgemm_v2(library, 0, 0, 8, 8, 8, &one, d, 8, d, 8, sound ? &zero : &one, e, 8), cudaDeviceSynchronize(), fetch(e);
  CASE("gemm-in-other-stream") gemm(sound), cublasSgemm_v2(library, 0, 0, 8, 8, 8, &one, d, 8, d, 8, &zero, e, 8);
  // These have no faulty form.
  CASE("pageable-copies") {
    cudaMemcpyAsync(d, host, INTS(64), TO_DEVICE, s), host[0] = 1, launch_copy(s, e, d, 64);
    cudaMemcpyAsync(host, e, INTS(64), TO_HOST, s), launch_fill(t, e, 64, host[0]);
  }
  CASE("tuple-padding") cudaMemset(d, 0, sound ? 4L : 0L), cudaMemset(d + 2, 0, 8L), fetch_tuple();
  CASE("two-faults-one-copy") {
    launch_copy(LEGACY, e, d, 1), fetch(e), launch(tally, 1, 1, 0, LEGACY, ARGS(&d));
    fetch(d), fetch(on_device(1)), fetch(on_device(1));
  }
  CASE("error-named") puts(cudaGetErrorName(launch(symbols, 1, 1, 0, s, ARGS(&d))));
  CASE("staged-copy") cudaMemcpy(d, host, INTS(64), TO_DEVICE), launch_copy(s, e, d, 64);
  CASE("polled-flag") {
    int *h = pinned(2), *flag = h + 1;
    launch(announce, 1, 1, 0, s, ARGS(&h, &flag));
    while (!*(volatile int *)flag) {}
    return h[0] != 42;
  }
  CASE("written-to-file") {
    int *h = pinned(4000), *big = on_device(2000);
    launch_fill(s, big, 2000, 0), cudaMemcpyAsync(h + 2000, big, INTS(2000), TO_HOST, s);
    return fwrite(h, INTS(2000), 1, fopen("/dev/null", "w")) != 1;
  }
  CASE("graph-hands-to-host-function") {
    launch_graph_copy(host, d, TO_HOST), cudaLaunchHostFunc(s, read_first, host);
    return host[0] != sink;
  }
  CASE("graph-reads-constants") {
    static const int constants[8] = {3};
    launch_graph_copy(e, constants, TO_DEVICE), sink = *(volatile int *)constants;
  }
  // These cannot be watched to the end, and their twins need not be.
  CASE("long-host-function") {
    int *h = pinned(64);
    cudaLaunchHostFunc(s, dawdle, h), launch_fill(sound ? s : t, h, 64, 0);
  }
  CASE("host-function-signals") {
    int *h = pinned(64);
    cudaLaunchHostFunc(s, write_and_signal, h);
    while (!__atomic_load_n(&sink, __ATOMIC_SEQ_CST)) {}
    cudaMemcpyAsync(d, h, INTS(64), TO_DEVICE, sound ? s : t);
  }
  CASE("graph-copy-beside-thread") {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL), launch_graph_copy(sound ? pinned(8) : host, d, TO_HOST);
  }
  CASE("thread-after-graph-copy") {
    pthread_t thread;
    launch_graph_copy(host, d, TO_HOST);
    if (sound) cudaStreamSynchronize(s);
    pthread_create(&thread, NULL, idle, NULL);
  }
  CASE("very-busy-page") {
    int *h = pinned(64);
    launch_fill(s, h + 32, 32, 0);
    for (int i = 0; i < (sound ? 100 : 10000000); i++) h[i % 32] = i;
  }
  // These have no faulty form either.
  CASE("threads-share-page") {
    pthread_t threads[3];
    int *h = pinned(2048);
    for (int i = 0; i < 3; i++) pthread_create(threads + i, NULL, count_up, h + 1022 + i);
    for (int i = 0; i < 20; i++) launch_fill(s, h, 8, 0), launch_fill(s, h + 2000, 8, 0), i % 3 || cudaStreamSynchronize(s);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    launch_fill(s, h, 8, 0), launch_fill(s, h + 2000, 8, 0);
    return *(volatile long *)(h + 1023) != (2000L << 32 | 2000);  // It spans two pages.
  }
  CASE("forked") {
    int status;
    if (!fork()) _exit(cudaMalloc(&d, 4L));
    wait(&status), launch_fill(s, d, 1, 0);
    return WEXITSTATUS(status) != 3;
  }
  // These end otherwise.
  CASE("own-crash") cudaMemcpyAsync(pinned(1), (launch_fill(s, d, 1, 0), d), 4L, TO_HOST, s), *(volatile char *)fatbin = 1;
  CASE("waits-for-host") launch(await, 1, 1, 0, s, ARGS(&(int *){pinned(1)}));
  CASE("unimplemented") cudaCreateTextureObject(&s, host, host, NULL), puts("went on");
  CASE("static-runtime") cuGetExportTable(&s, host);
  CASE("endless") printf("%d\n", getpid()), fflush(stdout), cudaMemset(d, 0, 4L), launch(spin, 1, 1, 0, LEGACY, ARGS(&d));
  // Reads "ADDRESS COUNT" lines, as a worker would.
  CASE("serve") {
    for (int n; scanf("%p %d", &d, &n) == 2; puts("done"), fflush(stdout)) launch_fill(s, d, n, 100);
  }
  else return 2;
  cudaDeviceSynchronize();
}
