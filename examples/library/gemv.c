// A launcher on the driver API, which a C compiler builds with nothing of CUDA's:
//   cc -shared -fPIC -o libgemv.so gemv.c
// It loads the PTX that GEMV_PTX names, such as examples/tutorial/fixed/gemv.ptx.
#include <stdlib.h>

int cuModuleLoad(void **module, const char *file);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared, void *stream, void **arguments, void **extra);

struct operands {
  const void *x, *weight;
  void *y;
};

struct options {
  float alpha;
  int most_rows;
  float beta;
};

// Refuses what it cannot do.
int gemv(struct operands at, struct options options, int m, int k, int n, void *stream) {
  static void *module, *kernel;
  if (options.alpha != 1 || options.beta != 0 || m > options.most_rows) return -1;
  if (!kernel && (cuModuleLoad(&module, getenv("GEMV_PTX")) || cuModuleGetFunction(&kernel, module, "_Z4gemvPK6__halfS1_PS_ii"))) abort();
  void *arguments[] = {&at.x, &at.weight, &at.y, &k, &n};
  return cuLaunchKernel(kernel, n, m, 1, 32, 4, 1, 0, stream, arguments, NULL);
}
