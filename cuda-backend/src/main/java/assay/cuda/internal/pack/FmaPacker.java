package assay.cuda.internal.pack;

import static assay.reference.device.Argument.float32;
import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.plan.Alphabet;
import assay.cuda.internal.plan.FmaFormat;
import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.reference.device.Argument;
import assay.reference.format.Weights;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Writes the records of fma_record.cuh. */
final class FmaPacker extends RecordPacker {
  /** A code that starts at bit 0 of this float's significand is added to it. */
  private static final float MAGIC = 0x1p23f;

  private final FmaFormat format;

  FmaPacker(Weights weights, Repacking repacking, FmaFormat format) {
    super(weights, repacking, FmaFormat.TABLE_BYTES);
    this.format = format;
  }

  @Override
  public Argument argument(long address) {
    var fields =
        new ArrayList<>(
            List.of(
                int64(address),
                int32(tiles),
                int32(steps),
                int32(format.recordBytes()),
                int32(Integer.numberOfTrailingZeros(format.group() / FmaFormat.CHUNK)),
                int32(format.shift().id)));
    int zero = repacking.alphabet().fixedZeroCode(repacking.fields());
    // So many codes are decoded in one significand.
    int together = format.bits() == Byte.SIZE ? 1 : format.bits() > 5 ? 2 : FmaFormat.QUAD;
    for (int output = 0; output < FmaFormat.QUAD; output++) {
      fields.add(float32(-(Math.scalb(MAGIC, -(output % together) * format.bits()) + zero)));
    }

    return new Argument.Struct(fields);
  }

  /** Each lane gets one entry, and each run of lanes the whole table. */
  @Override
  void writeHeader(long matrix, ByteBuffer header) {
    if (format.element() == Alphabet.Kind.TABLE) {
      float[] table =
          Arrays.copyOf(
              CodedColumn.table(weights, repacking.fields(), repacking.alphabet(), matrix),
              1 << format.bits());
      IntStream.range(0, WARP).forEach(lane -> header.putFloat(table[lane % table.length]));
    }
  }

  @Override
  void writeFactors(Tile tile, ByteBuffer records) {
    for (int output = 0; output < tile.outputs; output++) {
      for (int number = 0; number < format.numbers(); number++) {
        writeFloats(tile, output, number, records);
      }
    }
  }

  @Override
  void writeCodes(Tile tile, int step, int lane, ByteBuffer records) {
    int bits = format.bits();
    int record = step * format.recordBytes();
    int first = step * RecordFormat.STEP + lane / 4 * FmaFormat.CHUNK;
    long window = 0;
    for (int place = first, filled = 0, word = 0; place < first + FmaFormat.CHUNK; place++) {
      for (int i = 0; i < FmaFormat.QUAD; i++, filled += bits) {
        window |= (tile.codes[lane % 4 * FmaFormat.QUAD + i][place] & 0xffL) << filled;
      }
      if (filled >= Integer.SIZE) {
        records.putInt(record + wordOffset(bits, lane, word++), (int) window);
        window >>>= Integer.SIZE;
        filled -= Integer.SIZE;
      }
    }
  }

  /** {@code number} is 0 for an output's scales, and 1 for its shifts. */
  private void writeFloats(Tile tile, int output, int number, ByteBuffer records) {
    float[][] shifts = format.shift() == FmaFormat.Shift.OFFSETS ? tile.offsets : tile.zeros;
    float[] values = (number == 0 ? tile.scales : shifts)[output];
    for (int group = 0; group < values.length && tile.holds(output, group); group++) {
      records.putFloat(entry(output, group, number), values[group]);
    }
  }

  /** Where a number lies in its tile's records. A quad's scales lie together, then its shifts. */
  private int entry(int output, int group, int number) {
    int groups = RecordFormat.STEP / format.group();
    int quad = (group % groups * RecordFormat.TILE + output) / FmaFormat.QUAD;
    int index = (quad * format.numbers() + number) * FmaFormat.QUAD + output % FmaFormat.QUAD;
    return group / groups * format.recordBytes() + format.codeBytes() + index * Float.BYTES;
  }
}
