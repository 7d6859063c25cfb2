// The usual test: one shape, and a tolerance.
#include <cmath>
#include <cstdio>
#include <vector>

#include "gemv.cu"

int main() {
  const int K = 1024, N = 50;
  std::vector<half> x(K), weight(N * K), y(N);
  for (int i = 0; i < K; i++) x[i] = std::sin(i);
  for (int i = 0; i < N * K; i++) weight[i] = std::cos(i) / 32;

  half *device_x, *device_weight, *device_y;
  cudaMalloc(&device_x, 2 * K);
  cudaMalloc(&device_weight, 2 * N * K);
  cudaMalloc(&device_y, 2 * N);
  cudaMemcpy(device_x, x.data(), 2 * K, cudaMemcpyHostToDevice);
  cudaMemcpy(device_weight, weight.data(), 2 * N * K, cudaMemcpyHostToDevice);
  gemv(device_x, device_weight, device_y, 1, K, N, nullptr);
  cudaMemcpy(y.data(), device_y, 2 * N, cudaMemcpyDeviceToHost);

  int wrong = 0;
  for (int n = 0; n < N; n++) {
    float expected = 0;
    for (int k = 0; k < K; k++) expected += float(x[k]) * float(weight[n * K + k]);
    wrong += !(std::fabs(float(y[n]) - expected) < 0.01);
  }
  std::printf("%d of %d outputs are wrong\n", wrong, N);
  return wrong != 0;
}
