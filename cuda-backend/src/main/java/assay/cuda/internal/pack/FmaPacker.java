package assay.cuda.internal.pack;

import static assay.reference.device.Argument.float32;
import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.plan.Alphabet;
import assay.cuda.internal.plan.Fields;
import assay.cuda.internal.plan.FmaFormat;
import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.reference.device.Argument;
import assay.reference.format.Weights;
import assay.reference.format.part.Role;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Writes the records of fma_record.cuh. */
final class FmaPacker extends RecordPacker {
  /** A code that starts at bit 0 of this float's significand is added to it. */
  private static final float MAGIC = 0x1p23f;

  private static final List<Role> HALVES = List.of(Role.SCALE, Role.OFFSET_SCALE);
  private static final List<Role> BYTES = List.of(Role.SUB_SCALE, Role.SUB_OFFSET);

  private final FmaFormat format;

  /** Sub-scales are stored as multiples of this power of two, which a table makes up for. */
  private final float unit;

  FmaPacker(Weights weights, Repacking repacking, FmaFormat format) {
    super(weights, repacking, FmaFormat.TABLE_BYTES);
    this.format = format;
    unit =
        format.factor() == FmaFormat.Factor.BYTE && format.element() == Alphabet.Kind.TABLE
            ? unit(repacking.fields())
            : 1;
  }

  private static float unit(Fields fields) {
    double[] values = fields.field(Role.SUB_SCALE).encoding().values().toArray();
    float unit = 1;
    for (double value : values) {
      while (value % unit != 0) {
        unit /= 2;
      }
    }
    return unit;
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
    int zero = repacking.fields().fixedZero() - repacking.alphabet().lowest();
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
      IntStream.range(0, WARP).forEach(lane -> header.putFloat(unit * table[lane % table.length]));
    }
  }

  @Override
  void write(Tile tile, ByteBuffer records) {
    for (int step = 0; step < steps; step++) {
      for (int lane = 0; lane < WARP; lane++) {
        writeCodes(tile, step, lane, records);
      }
    }
    for (int output = 0; output < tile.outputs; output++) {
      for (int number = 0; number < format.numbers(); number++) {
        if (format.factor() == FmaFormat.Factor.BYTE) {
          writeBothLevels(tile, output, number, records);
        } else {
          writeFloats(tile, output, number, records);
        }
      }
    }
  }

  private void writeCodes(Tile tile, int step, int lane, ByteBuffer records) {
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
      if (format.factor() == FmaFormat.Factor.FLOAT) {
        records.putFloat(entry(output, group, number), values[group]);
      } else {
        records.putShort(entry(output, group, number), Float.floatToFloat16(values[group]));
      }
    }
  }

  private void writeBothLevels(Tile tile, int output, int number, ByteBuffer records) {
    Fields fields = repacking.fields();
    int line = tile.firstOutput + output;
    int[] halves = fields.codes(weights, HALVES.get(number), tile.matrix, line);
    int halfSpan = fields.field(HALVES.get(number)).span();
    for (int step = 0; step < steps; step++) {
      int place =
          step * format.recordBytes() + format.codeBytes() + index(output, number) * Short.BYTES;
      records.putShort(place, (short) halves[step * RecordFormat.STEP / halfSpan]);
    }
    float[] values = fields.values(weights, BYTES.get(number), tile.matrix, line);
    int span = fields.field(BYTES.get(number)).span();
    for (int group = 0; group < tile.scales[output].length; group++) {
      float multiple = values[group * format.group() / span] / unit;
      records.put(entry(output, group, number), (byte) multiple);
    }
  }

  /** Where a number lies in its tile's records. */
  private int entry(int output, int group, int number) {
    int groups = RecordFormat.STEP / format.group();
    int index = group % groups * RecordFormat.TILE * format.numbers() + index(output, number);
    return group / groups * format.recordBytes()
        + format.entriesOffset()
        + index * format.factor().bytes;
  }

  /** A quad's scales lie together, and then its shifts. */
  private int index(int output, int number) {
    return (output / FmaFormat.QUAD * format.numbers() + number) * FmaFormat.QUAD
        + output % FmaFormat.QUAD;
  }
}
