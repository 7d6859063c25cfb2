// ONNX MatMulNBits for any K. A warp for each output: whole words first, then the ragged end.
#include "common.cuh"

constexpr int WARPS = 2, PER_WORD = 32 / BITS, PER_BYTE = 8 / BITS, MASK = (1 << BITS) - 1;

__device__ int field(const uint8_t* bytes, size_t index) {
  return bytes[index / PER_BYTE] >> (index % PER_BYTE * BITS) & MASK;
}

__device__ float zero_point(const void* zero_points, size_t n, int g, int groups) {
  if (IS(ZERO_POINTS, "none")) return 1 << (BITS - 1);
  if (IS(ZERO_POINTS, "float")) {
    float zero = static_cast<const T*>(zero_points)[n * groups + g];
    if (FAULT("zero-point-clamped")) return zero < 0 ? 0 : zero;
    return FAULT("zero-point-made-whole") ? rintf(zero) : zero;
  }
  auto bytes = static_cast<const uint8_t*>(zero_points);
  if (FAULT("zero-points-run-on")) return field(bytes, n * groups + g);
  if (FAULT("zero-point-order") && g < groups / 2 * 2) g ^= 1;
  int row_bytes = ceil_div(groups, PER_BYTE);
  if (FAULT("zero-point-pitch-rounded")) row_bytes = max(1, (groups + 2) / PER_BYTE);
  int zero = field(bytes + n * row_bytes, g);
  if (FAULT("zero-point-zero-as-absent") && zero == 0) return 1 << (BITS - 1);
  return zero;
}

__device__ float dequantize(int code, float zero, float scale) {
  float centred = code - zero;
  if (FAULT("difference-in-a-byte")) centred = int8_t(code - int(zero));
  if (FAULT("subnormal-scale-flushed") && fabsf(scale) < 0x1p-14f) scale = 0;
  if (FAULT("top-scale-halved") && fabsf(scale) >= 32768) scale /= 2;
  if (FAULT("scale-as-marker") && scale == 0x1.998p-4f) scale = 0;
  bool rounds = IS(WEIGHTS, "rounded") || FAULT("weights-not-exact");
  return rounds ? round_to_type(centred * scale) : centred * scale;
}

KERNEL kernel(const T* x, const uint8_t* weight, const T* scales, const void* zero_points,
              const T* bias, T* y, int M, int K, int N) {
  int lane = threadIdx.x, m = blockIdx.y, groups = ceil_div(K, GROUP), words = K / PER_WORD;
  size_t n = blockIdx.x * WARPS + threadIdx.y;
  if (n >= N) return;
  x += m * K;
  weight += n * (FAULT("row-pitch-unpadded") ? ceil_div(K, PER_WORD) * 4 : groups * GROUP / PER_BYTE);
  scales += n * groups;
  float sum = 0;
#pragma unroll 1
  for (int word = lane; word < words; word += 32) {
    int k = word * PER_WORD, g = k / GROUP;
    if (FAULT("group-in-a-byte")) g = uint8_t(g);
    uint32_t codes = reinterpret_cast<const uint32_t*>(weight)[word];
    if (FAULT("zero-word-skipped") && codes == 0) continue;
    float zero = zero_point(zero_points, n, g, groups), scale = scales[g];
#pragma unroll
    for (int i = 0; i < PER_WORD; i++) {
      sum += float(x[k + i]) * dequantize(codes >> (i * BITS) & MASK, zero, scale);
    }
  }
  int k = words * PER_WORD + lane;
  if (k < K) {
    int code = field(weight, FAULT("tail-nibble-order") ? k ^ 1 : k);
    float zero = FAULT("tail-default-zero-point") ? 0 : zero_point(zero_points, n, groups - 1, groups);
    sum += float(x[k]) * dequantize(code, zero, scales[groups - 1]);
  }
  sum = warp_sum(sum);
  if (lane == 0) y[m * N + n] = BIAS ? sum + float(bias[n]) : sum;
}
