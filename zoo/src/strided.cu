// Dense on views: x and y have any pitch and alignment, and weight rows are padded to 16 bytes.
#include "common.cuh"

KERNEL kernel(const T* x, const T* weight, T* y, int K, int N, int x_pitch, int weight_pitch,
              int y_pitch) {
  int lane = threadIdx.x, n = blockIdx.x, m = blockIdx.y;
  if (FAULT("pitch-ignored-for-short-rows") && K < 32) x_pitch = K;
  x += size_t(m) * x_pitch;
  weight += size_t(n) * weight_pitch;
  bool aligned = FAULT("base-assumed-aligned") ? x_pitch % Vector::SIZE == 0 : uintptr_t(x) % 16 == 0;
  int wide = aligned ? K / Vector::SIZE * Vector::SIZE : 0;
  int end = FAULT("nan-from-padding") ? weight_pitch : K;
  float sum = 0;
#pragma unroll 1
  for (int k = lane * Vector::SIZE; k < wide; k += 32 * Vector::SIZE) {
    sum = dot_vectors(x + k, weight + k, sum);
  }
#pragma unroll 1
  for (int k = wide + lane; k < end; k += 32) sum += (k < K ? float(x[k]) : 0) * float(weight[k]);
  sum = warp_sum(sum);
  if (lane == 0) y[size_t(m) * y_pitch + n] = sum;
  if (FAULT("gap-overwritten") && lane == 0 && n == N - 1 && N % 2 == 1 && y_pitch > N) {
    y[size_t(m) * y_pitch + N] = 0.f;
  }
}
