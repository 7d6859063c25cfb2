// From any stored layout to the records of tiles.cuh, once for each weight. A warp writes a record.
// Whatever lies past N or K stays zero, so a file's padding never reaches a sum.
#include "stored.cuh"
#include "tiles.cuh"

struct Repack {
  i64 records;
  int n, k;
  Type type;
  Family family;
  int run;
  u32 signBit;  // Flipping it in signed codes and their zero points keeps their difference.
};

INLINE void repackCodes(const Repack& job, const Stored& w, u32 matrix, int n, int firstK,
                        u32* words) {
  int bits = w.elements.bits;
  int lane = threadIdx.x % kWarp;
  int vector = vectorWords(bits);
  u32 flip = job.signBit ^ (flipsTopBit(job.type, job.family, bits) ? 0x80 : 0);
  u32 low = 0, high = 0;
  int filled = 0, word = 0;
#pragma unroll 1
  for (int pair = 0; pair < kPairs; pair++) {
    int column = n + lane / 4 + pair % 2 * 8;
    int k = firstK + (job.run == 16 ? kOfPair(pair, lane % 4, 16) : kOfPair(pair, lane % 4, 32));
    if (column < job.n && k < job.k) {  // K is even.
      i64 index = DenseColumn(w, matrix, column).elementIndex(k);
      low |= (w.elements.code(index) ^ flip) << filled;
      high |= (w.elements.code(index + w.kStride) ^ flip) << filled;
    }
    filled += bits;
    if (filled >= 16) {
      words[(word / vector * kWarp + lane) * vector + word % vector] = (low & 0xffff) | high << 16;
      word++;
      low >>= 16;
      high >>= 16;
      filled -= 16;
    }
  }
}

INLINE u32 rawFactor(const Field& field, i64 index) {
  return field.table ? field.code(index) : reinterpret_cast<const u16*>(field.data)[index];
}

INLINE void repackFactors(const Repack& job, const Stored& w, const Tiled& out, u32 matrix, int n,
                          int firstK, u8* record) {
  int bits = w.elements.bits;
  int group = job.run << out.groupShift;
  u8* factors = record + codeBytes(bits);
#pragma unroll 1
  for (int entry = threadIdx.x % kWarp; entry < kStep / group * 8; entry += kWarp) {
    int k = firstK + entry / 8 * group;
    u32 scales = 0, offsets = 0, zeros = 0;
#pragma unroll 1
    for (int half = 0; half < 2; half++) {
      int output = n + entry % 8 + 8 * half;
      if (output >= job.n || k >= job.k) continue;
      QuantizedColumn column(w, matrix, output);
      i64 g = column.group(k);
      scales |= rawFactor(w.scales, column.firstScale + g) << half * w.scales.bits;
      if (w.offsets.data) offsets |= rawFactor(w.offsets, column.firstScale + g) << half * 16;
      if (w.zeros.data) {
        zeros |= (w.zeros.code(column.firstZero + g) ^ job.signBit) << half * zeroBits(bits);
      }
    }
    if (job.family == kAffine) {
      reinterpret_cast<uint2*>(factors)[entry] = {scales, offsets};
    } else if (job.family != kZeroPoint) {
      reinterpret_cast<u16*>(factors)[entry] = scales;
    } else {
      reinterpret_cast<u32*>(factors)[entry] = scales;
      if (out.zerosOffset && bits == 8) {
        reinterpret_cast<u16*>(record + out.zerosOffset)[entry] = zeros;
      } else if (out.zerosOffset) {
        record[out.zerosOffset + entry] = zeros;
      }
    }
  }
}

extern "C" __global__ void repack(const Repack job, const Stored w, const Tiled out) {
  i64 index = i64(blockIdx.x) * (blockDim.x / kWarp) + threadIdx.x / kWarp;
  if (index >= job.records) return;
  int firstK = index % out.steps * kStep;
  int n = index / out.steps % out.tiles * kTile;
  u32 matrix = index / out.steps / out.tiles;
  u8* record = out.data + index * out.recordBytes;
  repackCodes(job, w, matrix, n, firstK, reinterpret_cast<u32*>(record));
  repackFactors(job, w, out, matrix, n, firstK, record);
}
