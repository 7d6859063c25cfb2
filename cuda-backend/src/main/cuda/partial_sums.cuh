// Where the warps of a block leave their sums, to be added up in a fixed order.
#pragma once
#include "numbers.cuh"

// A block is (lanes, warps), and its warps come in fours.
template <int kWarps>
struct alignas(16) PartialSums {
  float ofWarp[kWarps + 4];  // Padded to spread the banks.

  INLINE float total() const { return ofFours<0, kWarps / 4>(); }

 private:
  template <int kFirst, int kCount>
  INLINE float ofFours() const {
    if constexpr (kCount > 1) {
      return __fadd_rn(ofFours<kFirst, kCount / 2>(),
                       ofFours<kFirst + kCount / 2, kCount - kCount / 2>());
    } else {
      auto fours = reinterpret_cast<const float4*>(ofWarp);
      float4 v = kFirst == 0 || 4 * kFirst < blockDim.y ? fours[kFirst] : float4{};
      return __fadd_rn(__fadd_rn(v.x, v.y), __fadd_rn(v.z, v.w));
    }
  }
};

// One of two values plus the partner's same one. The lane with `bit` set keeps the second.
INLINE float exchange(float first, float second, u32 bit) {
  bool upper = threadIdx.x & bit;
  return __fadd_rn(upper ? second : first, __shfl_xor_sync(kAllLanes, upper ? first : second, bit));
}

// Adds up the sums that lanes 4g to 4g + 3 have for a tile's outputs g (x) and g + 8 (y).
template <int kWarps>
INLINE void leaveSums(PartialSums<kWarps>* tile, float2 sums, u32 warp) {
  u32 lane = threadIdx.x;
  float total = exchange(sums.x, sums.y, 1);
  total = __fadd_rn(total, __shfl_xor_sync(kAllLanes, total, 2));
  if (lane % 4 < 2) tile[lane / 4 + lane % 2 * 8].ofWarp[warp] = total;
}
