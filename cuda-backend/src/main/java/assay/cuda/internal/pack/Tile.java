package assay.cuda.internal.pack;

import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.cuda.internal.plan.TermOrder;
import assay.reference.format.Column;
import assay.reference.format.Weights;
import java.util.Arrays;

/**
 * The outputs of one tile, in a {@link TermOrder}. Whatever lies past N or K is zero, so a file's
 * padding never reaches a sum. It is scratch for one thread.
 */
final class Tile {
  /** By output, and then by place. */
  final byte[][] codes;

  // By output, and then by group of places.
  final float[][] scales;
  final float[][] zeros;
  final float[][] offsets;

  long matrix;
  int firstOutput;

  /** How many of the outputs lie within N. */
  int outputs;

  private final CodedColumn coded;
  private final TermOrder order;
  private final int n;
  private int[] sources;

  Tile(Weights weights, Repacking repacking) {
    coded = new CodedColumn(weights, repacking.fields(), repacking.alphabet());
    order = repacking.order();
    n = weights.n();
    sources = order.sources(0);
    codes = new byte[RecordFormat.TILE][sources.length];
    scales = new float[RecordFormat.TILE][sources.length / order.group()];
    zeros = new float[RecordFormat.TILE][sources.length / order.group()];
    offsets = new float[RecordFormat.TILE][sources.length / order.group()];
  }

  void read(long wanted, int first) {
    if (wanted != matrix && order.variesByMatrix()) {
      sources = order.sources(wanted);
    }
    matrix = wanted;
    firstOutput = first;
    outputs = Math.min(RecordFormat.TILE, n - first);
    for (int output = 0; output < RecordFormat.TILE; output++) {
      if (output < outputs) {
        coded.read(matrix, first + output);
        arrange(output);
      } else {
        Arrays.fill(codes[output], (byte) 0);
      }
    }
  }

  /** Whether a group has any weights. Only then are its factors set. */
  boolean holds(int output, int group) {
    return output < outputs && sources[group * order.group()] >= 0;
  }

  private void arrange(int output) {
    byte[] own = codes[output];
    if (order.movesX()) {
      for (int place = 0; place < sources.length; place++) {
        own[place] = sources[place] < 0 ? 0 : coded.codes[sources[place]];
      }
    } else {
      System.arraycopy(coded.codes, 0, own, 0, coded.codes.length);
    }
    Column column = coded.column;
    for (int group = 0; group < scales[output].length; group++) {
      if (holds(output, group)) {
        int stored = sources[group * order.group()] / column.run;
        scales[output][group] = column.scales[stored];
        zeros[output][group] = column.zeros[stored];
        offsets[output][group] = column.offsets[stored];
      }
    }
  }
}
