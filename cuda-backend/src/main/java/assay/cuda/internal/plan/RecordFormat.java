package assay.cuda.internal.plan;

import assay.reference.FloatType;

/** One of the forms into which quantized weights are repacked. See codes.cuh. */
public sealed interface RecordFormat permits TileFormat, ByteFormat, FmaFormat {
  /** The outputs in a record. */
  int TILE = 16;

  /** The values of K in a record, which is the kernels' step. */
  int STEP = 128;

  int bits();

  /** The values of K that share their factors; larger groups are repeated in each step. */
  int group();

  int recordBytes();

  String module(FloatType type);

  /** The codes come first in a record. */
  default int codeBytes() {
    return TILE * STEP * bits() / Byte.SIZE;
  }

  /** How many scales a record has. */
  default int factors() {
    return TILE * STEP / group();
  }
}
