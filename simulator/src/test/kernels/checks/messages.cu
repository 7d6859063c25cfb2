// printf and assert, for the simulator's tests.
#include <cassert>
#include <cstdio>

extern "C" __global__ void messages(int limit) {
  printf("block %d thread %u\n", blockIdx.x, threadIdx.x);
  assert(threadIdx.x < limit);
}

extern "C" __global__ void formats() {
  printf("%5d|%-5d|%05d|%+d|%x|%#X|%lld|%hhu|%c|%s|%.2s|%%\n", -42, 7, -3, 1, 255, 255,
         -(1LL << 40), 257, 'q', "text", "text");
  printf("%f|%.0f|%8.3f|%e|%g|%g|%g|%G|%f|%*d\n", 1.5f, 2.5, -3.14159, 12345.678, 0.0001, 1e-5,
         100000.0, 1e20, __int_as_float(0x7f800000), 3, 9);
}
