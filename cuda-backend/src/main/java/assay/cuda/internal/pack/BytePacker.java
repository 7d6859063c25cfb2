package assay.cuda.internal.pack;

import static assay.reference.device.Argument.float32;
import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.plan.Alphabet;
import assay.cuda.internal.plan.ByteFormat;
import assay.cuda.internal.plan.Fields;
import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.reference.device.Argument;
import assay.reference.format.Weights;
import assay.reference.format.part.Role;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Writes the records of byte_record.cuh. */
final class BytePacker extends RecordPacker {
  private static final int LANE_CODES = RecordFormat.TILE * RecordFormat.STEP / WARP;
  private static final int TABLE_WORDS = 4;

  private final ByteFormat format;
  private final Fields fields;

  // A code is stored as its distance from `zero`, times `sign`.
  private final int zero;
  private final int sign;
  private final float subScaleUnit;

  BytePacker(Weights weights, Repacking repacking, ByteFormat format) {
    super(weights, repacking, 0);
    this.format = format;
    fields = repacking.fields();
    zero = format.table() ? 0 : repacking.alphabet().fixedZeroCode(fields);
    sign = isSigned() && zero < 1 << (format.bits() - 1) ? -1 : 1;
    subScaleUnit = fields.subScaleUnit();
  }

  private boolean isSigned() {
    return !format.table() && !format.offsets();
  }

  @Override
  public Argument argument(long address) {
    Alphabet alphabet = repacking.alphabet();
    float unit = isSigned() ? Math.scalb((float) sign, format.bits() - Byte.SIZE) : alphabet.unit();
    var all =
        new ArrayList<>(
            List.of(int64(address), int32(tiles), int32(steps), float32(unit * subScaleUnit)));
    int[] table = new int[TABLE_WORDS];
    for (int code = 0; format.table() && code < alphabet.values().size(); code++) {
      int entry = (int) (alphabet.values().get(code) / unit);
      table[code / Integer.BYTES] |= (entry & 0xff) << (code % Integer.BYTES * Byte.SIZE);
    }
    for (int word : table) {
      all.add(int32(word));
    }
    return new Argument.Struct(all);
  }

  @Override
  void writeFactors(Tile tile, ByteBuffer records) {
    for (int output = 0; output < tile.outputs; output++) {
      if (format.subScales()) {
        writeHalves(tile, output, Role.SCALE, 0, records);
        writeBytes(tile, output, Role.SUB_SCALE, format.codeBytes(), records);
        if (format.offsets()) {
          writeHalves(tile, output, Role.OFFSET_SCALE, 1, records);
          writeBytes(tile, output, Role.SUB_OFFSET, format.offsetsOffset(), records);
        }
      } else {
        writeFloats(tile, output, tile.scales, format.codeBytes(), records);
        if (format.offsets()) {
          writeFloats(tile, output, tile.offsets, format.offsetsOffset(), records);
        }
      }
    }
  }

  @Override
  void writeCodes(Tile tile, int step, int lane, ByteBuffer records) {
    int bits = format.bits();
    int width = format.table() ? Byte.SIZE / 2 : Byte.SIZE;
    int streams = Integer.SIZE / width;
    int each = format.table() ? 0x11111111 : 0x01010101;
    int record = step * format.recordBytes();
    int first = step * RecordFormat.STEP + lane % 4 * 4;
    int word = 0;
    for (int next = 0, filled = 0, written = 0; next < LANE_CODES; ) {
      int codes = 0;
      for (int stream = 0; stream < streams; stream++, next++) {
        int code =
            tile.codes[lane / 4 + next / 4 % 2 * HALF_TILE][first + next / 8 * 16 + next % 4];
        codes |= ((sign * (code - zero)) & ((1 << bits) - 1)) << (stream * width);
      }
      int here = Math.min(bits, width - filled);
      word |= (codes & (each * ((1 << here) - 1))) << filled;
      filled += here;
      if (filled == width) {
        records.putInt(record + wordOffset(bits, lane, written++), word);
        filled = bits - here;
        word = (codes >>> here) & (each * ((1 << filled) - 1));
      }
    }
  }

  private void writeFloats(Tile tile, int output, float[][] values, int start, ByteBuffer records) {
    for (int run = 0; run < steps * format.runs(); run++) {
      int group = run * format.group() / repacking.order().group();
      if (tile.holds(output, group)) {
        records.putShort(start + place(output, run), Float.floatToFloat16(values[output][group]));
      }
    }
  }

  /** Writes the f16s that bytes multiply; {@code number} is 0 for scales, and 1 for offsets. */
  private void writeHalves(Tile tile, int output, Role role, int number, ByteBuffer records) {
    int[] halves = fields.codes(weights, role, tile.matrix, tile.firstOutput + output);
    int span = fields.field(role).span();
    int index = (output % HALF_TILE * format.halves() + number) * 2 + output / HALF_TILE;
    for (int step = 0; step < steps; step++) {
      int place = step * format.recordBytes() + format.halvesOffset() + index * Short.BYTES;
      records.putShort(place, (short) halves[step * RecordFormat.STEP / span]);
    }
  }

  private void writeBytes(Tile tile, int output, Role role, int start, ByteBuffer records) {
    float[] values = fields.values(weights, role, tile.matrix, tile.firstOutput + output);
    int span = fields.field(role).span();
    for (int run = 0; run < steps * format.runs(); run++) {
      float multiple = values[run * format.group() / span] / subScaleUnit;
      records.put(start + place(output, run), (byte) multiple);
    }
  }

  /** Where a run's factor lies in its tile's records, less where a record's such factors start. */
  private int place(int output, int run) {
    int index = (output % HALF_TILE * format.runs() + run % format.runs()) * 2 + output / HALF_TILE;
    return run / format.runs() * format.recordBytes() + index * format.factorBytes();
  }
}
