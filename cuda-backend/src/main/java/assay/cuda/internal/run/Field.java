package assay.cuda.internal.run;

import static assay.reference.device.Argument.float32;
import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntToDoubleFunction;

/** One of a format's tensors on the device, and how to read it: stored.cuh's {@code Field}. */
record Field(long data, long table, int bits, FloatType type, float absent) {
  static Field constant(float value) {
    return new Field(0, 0, 0, FloatType.F32, value);
  }

  static Field floats(Buffers buffers, String name, Tensor values) {
    long data = buffers.upload(name, values.data());
    return new Field(data, 0, values.dtype().bits(), values.floatType(), 0);
  }

  /** A bit stream. The table keeps the meaning of each code in one place, on the host. */
  static Field codes(
      Buffers buffers, String name, Tensor codes, int bits, IntToDoubleFunction valueOf) {
    float[] table = new float[1 << bits];
    for (int code = 0; code < table.length; code++) {
      table[code] = (float) valueOf.applyAsDouble(code);
    }
    return new Field(
        buffers.upload(name, codes.data()),
        buffers.upload(name + " table", MemorySegment.ofArray(table)),
        bits,
        FloatType.F32,
        0);
  }

  static Field integers(Buffers buffers, String name, Tensor codes, int bits) {
    int unused = codes.dtype().isSignedInteger() ? Integer.SIZE - bits : 0;
    return codes(buffers, name, codes, bits, code -> code << unused >> unused);
  }

  Argument argument() {
    return new Argument.Struct(
        List.of(int64(data), int64(table), int32(bits), Call.type(type), float32(absent)));
  }
}
