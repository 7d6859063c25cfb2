// What C++ compiles to: calls, jump tables, local arrays, module variables and libdevice.
#include <assert.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>
#include <stdio.h>

struct Mixed {
  char tag;
  double weight;
  short lanes[3];
};

__device__ __noinline__ Mixed blend(Mixed m, float by, int* calls) {
  ++*calls;
  m.weight = m.weight * by + m.tag;
  m.lanes[*calls % 3] -= m.tag;
  return m;
}

__device__ __noinline__ unsigned gcd(unsigned a, unsigned b, unsigned* depth) {
  if (b == 0) return a;
  unsigned below = 0;
  const unsigned result = gcd(b, a % b, &below);
  *depth = below + 1;
  return result;
}

// launch calls 1 48 0 u8*192 out*1152
extern "C" __global__ void calls(const unsigned* x, double3* y) {
  const unsigned v = x[threadIdx.x];
  Mixed m = {char(v), 1.5, {short(v >> 8), 2, 3}};
  int count = 0;
  for (unsigned i = 0; i < v % 4; i++) m = blend(m, 0.75f, &count);
  unsigned depth = 0;
  const unsigned common = gcd(v % 60, 24, &depth);
  y[threadIdx.x] = make_double3(m.weight, m.lanes[0] + m.lanes[1] + m.lanes[2], common * 100 + depth);
}

__device__ float relu(float v) { return fmaxf(v, 0.f); }
__device__ float gelu(float v) { return 0.5f * v * (1.f + erff(v * 0.70710678f)); }
__device__ float softplus(float v) { return log1pf(expf(v)); }
__device__ float (*activations[])(float) = {relu, gelu, softplus};

// launch function_table 1 64 0 f32*64 out*256
extern "C" __global__ void function_table(const float* x, float* y) {
  y[threadIdx.x] = activations[threadIdx.x % 3](x[threadIdx.x]);
}

// launch interpreter 1 64 0 u8*1024 out*512
extern "C" __global__ void interpreter(const uint8_t* program, unsigned long long* y) {
  unsigned long long state = threadIdx.x * 0x9e3779b97f4a7c15ull + 1;
  for (int pc = 0; pc < 16; pc++) {
    const uint8_t op = program[pc * 64 + threadIdx.x];
    switch (op % 14) {
      case 0: state += __popcll(state); break;
      case 1: state = __brevll(state); break;
      case 2: state ^= __umul64hi(state, 0xc2b2ae3d27d4eb4full); break;
      case 3: state += state / (op + 1); break;
      case 4: state -= (long long)state % 1000003; break;
      case 5: state = state << (op & 31) | state >> (63 - (op & 31)); continue;
      case 6: state += __byte_perm(state, state >> 32, op * 0x111); break;
      case 7: state += __funnelshift_l(state, ~state, op); [[fallthrough]];
      case 8: state += __clzll(state) + __ffs(state); break;
      case 9: state ^= ((unsigned __int128)state * state + op) >> 61; break;
      case 10: state += (signed char)state * (short)(state >> 9); break;
      case 11: state += __sad(state, op, 3) + __mul24(state, op); break;
      case 12: if (op > 230) goto done; break;
      default: state = ~state;
    }
    state++;
  }
done:
  y[threadIdx.x] = state;
}

struct Entry {
  const float* values;
  int count;
  const char* name;
};
__device__ const float kOdd[] = {1.f, 3.f, 5.f};
__device__ float gEven[4] = {2.f, 4.f};
__constant__ Entry kEntries[2] = {{kOdd + 1, 2, "odd"}, {gEven, 4, "even"}};

// One pointer reaches global, shared and local memory in turn.
// launch address_spaces 1 32 0 f32*256 out*128
extern "C" __global__ void address_spaces(const float* x, float* y) {
  __shared__ float shared[32][8];
  float local[8];
  for (int i = 0; i < 8; i++) {
    int at = i;
    for (const float v = x[threadIdx.x * 8 + i]; at > 0 && local[at - 1] > v; at--) local[at] = local[at - 1];
    local[at] = x[threadIdx.x * 8 + i];
  }
  memcpy(shared[31 - threadIdx.x], local, sizeof local);
  __syncthreads();
  const float* choices[] = {x + threadIdx.x, shared[threadIdx.x], local};
  const float* chosen = choices[threadIdx.x % 3];
  const Entry& entry = kEntries[threadIdx.x & 1];
  y[threadIdx.x] = chosen[threadIdx.x % 8] + entry.values[threadIdx.x / 2 % entry.count] +
                   entry.name[threadIdx.x % 4] + 1000 * __isShared(chosen) + 2000 * __isGlobal(chosen);
}

struct Shape {
  short rows, columns;
  float scale;
};

// launch struct_parameter 2,2,2 4,2,2 0 i64=0x40200000fffe0007 out*512
extern "C" __global__ void struct_parameter(const __grid_constant__ Shape shape, float* y) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  y[block * 16 + thread] = (&shape.rows)[thread & 1] * shape.scale + block;
}

// launch library_f32 1 128 0 f32*128 out*6144
extern "C" __global__ void library_f32(const float* x, float* y) {
  const float v = x[threadIdx.x], a = fabsf(v);
  const float results[] = {expf(9 * v), logf(a),        tanhf(v),      sinf(v * 1e6f),
                           powf(a, v),  fmodf(77 * v, 3), atan2f(v, 2), cbrtf(v),
                           1 / v,       sqrtf(a),       roundf(5 * v), __cosf(v) + __log2f(a)};
  for (int i = 0; i < 12; i++) y[i * 128 + threadIdx.x] = results[i];
}

// launch library_f64 1 64 0 f64*64 out*3072
extern "C" __global__ void library_f64(const double* x, double* y) {
  const double v = x[threadIdx.x], a = fabs(v);
  const double results[] = {exp(v), log(a), cos(v * 1e9), rsqrt(a), pow(a, v), (double)llrint(v * 1e12) / 7};
  for (int i = 0; i < 6; i++) y[i * 64 + threadIdx.x] = results[i];
}

// launch library_halves 1 64 0 f16*128 bf16*128 out*1024 out*1024
extern "C" __global__ void library_halves(const half2* h, const nv_bfloat162* b, half2* hs, nv_bfloat162* bs) {
  const int t = threadIdx.x;
  hs[t] = h2exp(h[t]);
  hs[64 + t] = __h2div(h[t], __lowhigh2highlow(h[t]));
  hs[128 + t] = __hmax2(h2rint(h[t]), __hgt2(h[t], h[63 - t]));
  hs[192 + t] = __halves2half2(hsqrt(__habs(h[t].x)), __int2half_rn(__half2int_rz(h[t].y) * 777));
  bs[t] = h2exp(b[t]);
  bs[64 + t] = b[t] * b[63 - t] - b[t];
  bs[128 + t] = __hfma2_relu(b[t], __hneg2(b[t]), b[63 - t]);
  bs[192 + t] = __halves2bfloat162(b[t].x / b[t].y, __hmin(b[t].x, b[t].y));
}

// launch votes 1 96 0 u8*384 out*1536
extern "C" __global__ void votes(const unsigned* x, uint4* y) {
  const unsigned v = x[threadIdx.x];
  const unsigned odd = __ballot_sync(~0u, v & 1);
  uint4 result = {odd, __match_any_sync(~0u, v % 5), 0, 0};
  if (v & 1) {
    result.z = __reduce_max_sync(odd, v) + __shfl_sync(odd, v, __ffs(odd) - 1);
  } else {
    result.z = __all_sync(~odd, v > 99) + __reduce_add_sync(~odd, v >> 8);
  }
  result.w = __syncthreads_count(v & 2) * 4 + __syncthreads_or(v == 0) * 2 + __syncthreads_and(v != 0);
  y[threadIdx.x] = result;
}

// Each thread in turn takes a lock in shared memory.
// launch spin_lock 1 64 0 u8*256 out*4
extern "C" __global__ void spin_lock(const unsigned* x, unsigned* y) {
  __shared__ unsigned lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  total += x[threadIdx.x];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  if (threadIdx.x == 0) *y = total;
}

// launch prints 1 32 0 f32*32 out*128
extern "C" __global__ void prints(const float* x, float* y) {
  assert(x[threadIdx.x] == x[threadIdx.x]);
  if (threadIdx.x == 5) printf("%s %d has %.3f, %llx\n", "thread", threadIdx.x, x[5], 1ull << 40);
  y[threadIdx.x] = -x[threadIdx.x];
}

// A plain read gives the loop its first guess.
// launch guess_and_swap 4 64 0 f32*256 out*32
extern "C" __global__ void guess_and_swap(const float* x, float* greatest) {
  int* slot = reinterpret_cast<int*>(greatest + threadIdx.x % 8);
  int old = *slot, assumed;
  do {
    assumed = old;
    const float wanted = fmaxf(x[blockIdx.x * 64 + threadIdx.x], __int_as_float(assumed));
    old = atomicCAS(slot, assumed, __float_as_int(wanted));
  } while (assumed != old);
}

// Vectors are loaded, moved and shuffled whole while only some of their elements have a value.
// launch partly_written 1 32 0 f16*93 out*384 i32=31
extern "C" __global__ void partly_written(const half* x, float* y, int n) {
  __shared__ uint2 rows[32];
  const int t = threadIdx.x;
  for (int i = t; i < 3 * n; i += 32) reinterpret_cast<half*>(rows + i / 3)[i % 3] = x[i];
  __syncthreads();
  uint2 row = rows[t];
  row.x = __shfl_up_sync(~0u, row.x, 1, 16);
  row.y = __shfl_up_sync(~0u, row.y, 1, 16);
  half2 pairs[2];
  memcpy(pairs, &row, sizeof row);
  const half2 sum = __hfma2(pairs[0], pairs[0], pairs[1]);
  y[t] = __low2float(sum);
  y[32 + t] = t < n ? __high2float(pairs[0]) : -1.f;
  y[64 + t] = __low2float(__hmul2(pairs[1], pairs[1]));
}
