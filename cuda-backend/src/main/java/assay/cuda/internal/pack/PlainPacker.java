package assay.cuda.internal.pack;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import assay.cuda.internal.plan.Alphabet;
import assay.cuda.internal.plan.Fields;
import assay.reference.device.Argument;
import assay.reference.format.Column;
import assay.reference.format.Weights;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Writes plain_gemm.cu's {@code Coded}: a byte for each weight, and factors in fp32. Neighbouring
 * outputs whose factors are equal share them, as they do where groups run along N.
 */
final class PlainPacker implements Packer {
  private static final int TABLE_BYTES = 256 * Float.BYTES;
  private static final int FACTORS = 3;

  private final Weights weights;
  private final Fields fields;
  private final Alphabet alphabet;
  private final CodedColumn coded;
  private final long lines;

  // The data holds each matrix's table, each output's row of factors, the codes, and the rows.
  private final long rowsStart;
  private final long codesStart;
  private final long factorsStart;

  PlainPacker(Weights weights, Fields fields, Alphabet alphabet) {
    this.weights = weights;
    this.fields = fields;
    this.alphabet = alphabet;
    coded = new CodedColumn(weights, fields, alphabet);
    lines = weights.batch().count() * weights.n();
    rowsStart = weights.batch().count() * TABLE_BYTES;
    codesStart = rowsStart + lines * Integer.BYTES;
    factorsStart = codesStart + Math.ceilDiv(lines * weights.k(), Float.BYTES) * Float.BYTES;
  }

  @Override
  public MemorySegment pack(Arena arena, int threads) {
    try (Arena scratch = Arena.ofConfined()) {
      MemorySegment head = scratch.allocate(factorsStart);
      for (long matrix = 0; matrix < weights.batch().count(); matrix++) {
        float[] table = CodedColumn.table(weights, fields, alphabet, matrix);
        MemorySegment.copy(
            table, 0, head, JAVA_FLOAT_UNALIGNED, matrix * TABLE_BYTES, table.length);
      }
      var rows = new ArrayList<float[]>();
      for (long line = 0; line < lines; line++) {
        coded.read(line / weights.n(), (int) (line % weights.n()));
        float[] row = factors();
        if (rows.isEmpty() || !Arrays.equals(row, rows.getLast())) {
          rows.add(row);
        }
        head.set(JAVA_INT_UNALIGNED, rowsStart + line * Integer.BYTES, rows.size() - 1);
        MemorySegment.copy(
            coded.codes, 0, head, JAVA_BYTE, codesStart + line * weights.k(), weights.k());
      }
      int length = FACTORS * coded.column.groups;
      MemorySegment data =
          arena.allocate(factorsStart + (long) rows.size() * length * Float.BYTES).copyFrom(head);
      for (int i = 0; i < rows.size(); i++) {
        long start = factorsStart + (long) i * length * Float.BYTES;
        MemorySegment.copy(rows.get(i), 0, data, JAVA_FLOAT_UNALIGNED, start, length);
      }
      return data;
    }
  }

  private float[] factors() {
    Column column = coded.column;
    float[] row = new float[FACTORS * column.groups];
    for (int group = 0; group < column.groups; group++) {
      row[FACTORS * group] = column.zeros[group];
      row[FACTORS * group + 1] = column.scales[group];
      row[FACTORS * group + 2] = column.offsets[group];
    }
    return row;
  }

  @Override
  public Argument argument(long address) {
    return new Argument.Struct(
        List.of(
            int64(address),
            int64(address + rowsStart),
            int64(address + codesStart),
            int64(address + factorsStart),
            int32(coded.column.run),
            int32(coded.column.groups)));
  }
}
