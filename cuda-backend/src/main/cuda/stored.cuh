// Weights as their files store them. A format is data here: in each, a weight is
// (element - zero) * scale + offset, and the host says where the four lie and how to read them.
#pragma once
#include "numbers.cuh"

// A tensor of floats, or a bit stream of codes with a table of their values.
struct Field {
  const u8* data;      // Null if every entry is `absent`.
  const float* table;  // Null for floats.
  int bits;
  Type type;
  float absent;

  INLINE u32 code(i64 index) const {
    i64 bit = index * bits;
    int shift = bit & 7;
    u32 window = data[bit >> 3];
    if (shift + bits > 8) window |= u32(data[(bit >> 3) + 1]) << 8;
    return (window >> shift) & ((1 << bits) - 1);
  }

  INLINE float value(i64 index) const {
    if (!data) return absent;
    return table ? table[code(index)] : load(type, data, index);
  }
};

// Mirrors StoredWeights.java. Strides count entries.
struct Stored {
  Field elements, zeros, scales, offsets;
  const int* groupOfK;      // g_idx, or null
  const i64* firstFactors;  // Where each matrix's factors start, or null for one matrix.
  i64 matrixStride, nStride, kStride;
  i64 factorNStride, zeroNStride, factorKStride;
  u32 nGroup, kGroup;
};

// The K weights of one output.
struct DenseColumn {
  const Stored& w;
  i64 first;

  INLINE DenseColumn(const Stored& w, u32 matrix, int n)
      : w(w), first(matrix * w.matrixStride + n * w.nStride) {}

  INLINE i64 elementIndex(int k) const { return first + k * w.kStride; }

  INLINE float weight(int k) const {
    return load(w.elements.type, w.elements.data, elementIndex(k));
  }
};

struct QuantizedColumn : DenseColumn {
  i64 firstScale, firstZero;

  INLINE QuantizedColumn(const Stored& w, u32 matrix, int n) : DenseColumn(w, matrix, n) {
    i64 start = w.firstFactors ? w.firstFactors[matrix] : 0;
    firstScale = start + (n / w.nGroup) * w.factorNStride;
    firstZero = start + (n / w.nGroup) * w.zeroNStride;
  }

  INLINE i64 group(int k) const {
    return (w.groupOfK ? w.groupOfK[k] : k / w.kGroup) * w.factorKStride;
  }

  INLINE float weight(int k) const {
    i64 g = group(k);
    float element = w.elements.table[w.elements.code(elementIndex(k))];
    return fmaf(__fsub_rn(element, w.zeros.value(firstZero + g)), w.scales.value(firstScale + g),
                w.offsets.value(firstScale + g));
  }
};
