package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.Shape;
import assay.reference.internal.decode.GgufBlock;
import java.util.Locale;

/** ggml's block types. A row is its blocks end to end; {@link GgufBlock} knows their insides. */
public enum GgufFormat implements Format {
  Q4_0(4, 32, 32, 18),
  Q8_0(8, 32, 32, 34),
  Q4_K(4, 32, 256, 144),
  Q5_K(5, 32, 256, 176),
  Q6_K(6, 16, 256, 210),
  MXFP4(4, 32, 32, 17);

  private final int bits;
  private final int group;
  private final int blockValues;
  private final int blockBytes;

  GgufFormat(int bits, int group, int blockValues, int blockBytes) {
    this.bits = bits;
    this.group = group;
    this.blockValues = blockValues;
    this.blockBytes = blockBytes;
  }

  /** ggml's name in lower case, but {@code gguf-mxfp4}, since MLX's mxfp4 is packed otherwise. */
  @Override
  public String id() {
    return (this == MXFP4 ? "gguf-" : "") + name().toLowerCase(Locale.ROOT);
  }

  @Override
  public int bits() {
    return bits;
  }

  @Override
  public int group() {
    return group;
  }

  @Override
  public Layout layout() {
    return Layout.NK;
  }

  @Override
  public int kStep() {
    return blockValues;
  }

  public int blockValues() {
    return blockValues;
  }

  public int blockBytes() {
    return blockBytes;
  }

  /** The bytes of a tensor whose row-major shape is {@code shape}. */
  public long bytes(Shape shape) {
    long length = shape.rank() == 0 ? 1 : shape.size(-1);
    if (length % blockValues != 0) {
      throw new BadInputException(
          "a row of " + length + " is not whole " + name() + " blocks of " + blockValues);
    }
    return shape.count() / blockValues * blockBytes;
  }

  @Override
  public String toString() {
    return id();
  }
}
