// A table's shuffles and the loads of x share one pipe, so it pays to load x once for several
// tiles. K must be whole steps.
#pragma once
#include "fma_step.cuh"
#include "sweep.cuh"

class FmaKind {
 public:
  using Weights = Packed;
  using Sums = QuadSums;
  using Values = Chunk;
  using Operand = float[kChunk];

  struct Share : ::Share {
    INLINE void load(const Packed& w, Address record) {
      Loader(w, threadIdx.x).load(*this, w, record + threadIdx.x * Loader::kLaneBytes);
    }
  };

  static constexpr int kHeaderBytes = kTableBytes;

  static INLINE u32 recordBytes(const Packed& w) { return w.recordBytes; }

  static INLINE u32 placeOfLane() { return threadIdx.x / 4 * kChunk; }

  INLINE FmaKind(const Packed& w, Address matrix, Type type, u32)
      : w(w), type(type), entry(__uint_as_float(loadBytes<4>(matrix + 4 * threadIdx.x))) {}

  INLINE void load(Chunk& values, Address own, bool) const { values.load(type, own); }

  INLINE bool prepare(Operand& x, const Chunk& values, bool) const {
    values.widen(type, x);
    return false;
  }

  INLINE void keepRest(Chunk&) const {}

  INLINE void add(QuadSums& sums, const Share& share, const Operand& x) const {
    ::Weights elements;
    decode(elements, share, w, entry);
    addChunk(sums.ofOutput, elements, x, share, w, true);
  }

 private:
  const Packed& w;
  Type type;
  float entry;
};
