package assay.reference.internal.decode;

import assay.reference.format.GgufFormat;
import assay.reference.format.GgufWeights;

/** GGUF: a row of blocks, each holding its own factors. */
final class GgufColumn extends Column {
  private final GgufWeights weights;
  private final GgufFormat format;
  private final GgufBlock block;
  private final int columns;

  GgufColumn(GgufWeights weights) {
    GgufFormat format = weights.format();
    Elements range =
        switch (format) {
          case Q8_0 -> Elements.Grid.signed(format.bits());
          case MXFP4 -> new Elements.Grid(-12, 12, 1);
          case Q4_0, Q4_K, Q5_K, Q6_K -> Elements.Grid.unsigned(format.bits());
        };
    var block = new GgufBlock(format);
    super(weights.k(), format.group(), range, block.subMins().length > 0);
    this.weights = weights;
    this.format = format;
    this.block = block;
    columns = weights.n();
  }

  @Override
  public void read(long matrix, int n) {
    int values = format.blockValues();
    int blocks = k / values;
    int groupsPerBlock = values / run;
    for (int b = 0; b < blocks; b++) {
      block.unpack(weights.blocks(), ((matrix * columns + n) * blocks + b) * format.blockBytes());
      for (int i = 0; i < values; i++) {
        elements[b * values + i] = block.element(i);
      }
      for (int g = 0; g < groupsPerBlock; g++) {
        zeros[b * groupsPerBlock + g] = block.zero();
        scales[b * groupsPerBlock + g] = block.scale(g);
        offsets[b * groupsPerBlock + g] = block.offset(g);
      }
    }
  }
}
