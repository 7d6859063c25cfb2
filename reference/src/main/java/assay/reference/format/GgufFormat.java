package assay.reference.format;

import static assay.reference.format.GgmlCodebooks.DOUBLED_FP4;
import static assay.reference.format.GgmlCodebooks.EVEN_SIGNS;
import static assay.reference.format.GgmlCodebooks.FP4;
import static assay.reference.format.GgmlCodebooks.NON_LINEAR;
import static assay.reference.format.GgmlCodebooks.SHIFTED_ONE;
import static assay.reference.format.GgmlCodebooks.grid;
import static assay.reference.format.GgmlCodebooks.minimums;
import static assay.reference.format.GgmlCodebooks.odd;
import static assay.reference.format.Place.bursts;
import static assay.reference.format.Place.planes;
import static assay.reference.format.Place.stream;
import static assay.reference.format.part.Role.CODE;
import static assay.reference.format.part.Role.OFFSET;
import static assay.reference.format.part.Role.OFFSET_SCALE;
import static assay.reference.format.part.Role.SCALE;
import static assay.reference.format.part.Role.SIGN;
import static assay.reference.format.part.Role.SUB_OFFSET;
import static assay.reference.format.part.Role.SUB_SCALE;
import static assay.reference.format.part.Role.ZERO_POINT;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.BlockStorage.Trits;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Encoding.Codebook;
import assay.reference.format.part.Encoding.Integers;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * ggml's block types, each with its number in a file, its nominal bits and its block. A row of
 * weights is its blocks end to end.
 */
@SuppressWarnings("ImmutableEnumChecker") // A block is immutable.
public enum GgufFormat implements Format {
  Q4_0(2, 4, Block.of(32, 18).half(SCALE, 0).codes(4, planes(2, 16, 4)).less(8)),
  Q4_1(3, 4, Block.of(32, 20).half(SCALE, 0).half(OFFSET, 2).codes(4, planes(4, 16, 4))),
  Q5_0(
      6,
      5,
      Block.of(32, 22).half(SCALE, 0).codes(5, planes(6, 16, 4).below(stream(2, 1))).less(16)),
  Q5_1(
      7,
      5,
      Block.of(32, 24)
          .half(SCALE, 0)
          .half(OFFSET, 2)
          .codes(5, planes(8, 16, 4).below(stream(4, 1)))),
  Q8_0(8, 8, Block.of(32, 34).half(SCALE, 0).codes(Integers.signed(8), stream(2, 8))),
  Q2_K(
      10,
      2,
      Block.of(256, 84)
          .half(SCALE, 80)
          .half(OFFSET_SCALE, 82)
          .with(SUB_SCALE, Integers.unsigned(4), 16, bursts(0, 0, 1, 4, 8))
          .with(SUB_OFFSET, minimums(4), 16, bursts(0, 4, 1, 4, 8))
          .codes(2, planes(16, 32, 2))),
  Q3_K(
      11,
      3,
      Block.of(256, 110)
          .half(SCALE, 108)
          .with(
              SUB_SCALE, new Integers(6, false, -32), 16, planes(96, 8, 4).below(planes(104, 4, 2)))
          .codes(3, planes(32, 32, 2).below(planes(0, 32, 1)))
          .less(4)),
  Q4_K(12, 4, withSixBitFactors(144).codes(4, planes(16, 32, 4))),
  Q5_K(13, 5, withSixBitFactors(176).codes(5, planes(48, 32, 4).below(planes(16, 32, 1)))),
  Q6_K(
      14,
      6,
      Block.of(256, 210)
          .half(SCALE, 208)
          .with(SUB_SCALE, Integers.signed(8), 16, stream(192, 8))
          .codes(6, planes(0, 64, 4).below(planes(128, 32, 2)))
          .less(32)),
  IQ2_XXS(
      16,
      2,
      Block.of(256, 66)
          .half(SCALE, 0)
          .with(SUB_SCALE, odd(4, 0.125), 32, bursts(6, 28, 1, 4, 64))
          .with(SIGN, EVEN_SIGNS, 1, bursts(6, 0, 4, 7, 64))
          .codes(grid("iq2_xxs"), bursts(2, 0, 4, 8, 64))),
  IQ2_XS(
      17,
      2,
      Block.of(256, 74)
          .half(SCALE, 0)
          .with(SUB_SCALE, odd(4, 0.125), 16, stream(66, 4))
          .with(SIGN, EVEN_SIGNS, 1, bursts(2, 9, 1, 7, 16))
          .codes(grid("iq2_xs"), bursts(2, 0, 1, 9, 16))),
  IQ3_XXS(
      18,
      3,
      Block.of(256, 98)
          .half(SCALE, 0)
          .with(SUB_SCALE, odd(4, 0.25), 32, bursts(66, 28, 1, 4, 32))
          .with(SIGN, EVEN_SIGNS, 1, bursts(66, 0, 4, 7, 32))
          .codes(grid("iq3_xxs"), stream(2, 8))),
  IQ1_S(
      19,
      1,
      Block.of(256, 50)
          .half(SCALE, 0)
          .with(SUB_SCALE, odd(3, 1), 32, bursts(34, 12, 1, 3, 16))
          .with(ZERO_POINT, SHIFTED_ONE, 32, bursts(34, 15, 1, 1, 16))
          .codes(grid("iq1_s"), stream(2, 8).below(bursts(34, 0, 4, 3, 16)))),
  IQ4_NL(20, 4, Block.of(32, 18).half(SCALE, 0).codes(NON_LINEAR, planes(2, 16, 4))),
  IQ3_S(
      21,
      3,
      Block.of(256, 110)
          .half(SCALE, 0)
          .with(SUB_SCALE, odd(4, 1), 32, stream(106, 4))
          .with(SIGN, GgmlCodebooks.SIGN, 1, stream(74, 1))
          .codes(grid("iq3_s"), stream(2, 8).below(stream(66, 1)))),
  IQ2_S(
      22,
      2,
      Block.of(256, 82)
          .half(SCALE, 0)
          .with(SUB_SCALE, odd(4, 0.125), 16, stream(74, 4))
          .with(SIGN, GgmlCodebooks.SIGN, 1, stream(34, 1))
          .codes(grid("iq2_s"), stream(2, 8).below(stream(66, 2)))),
  IQ4_XS(
      23,
      4,
      Block.of(256, 136)
          .half(SCALE, 0)
          .with(SUB_SCALE, new Integers(6, false, -32), 32, stream(4, 4).below(stream(2, 2)))
          .codes(NON_LINEAR, planes(8, 16, 4))),
  IQ1_M(
      29,
      1,
      Block.of(256, 56)
          .with(SCALE, new Encoding.Floats(FloatType.F16), 256, bursts(48, 12, 1, 4, 16).joined(4))
          .with(SUB_SCALE, odd(3, 1), 16, bursts(48, 0, 4, 3, 16))
          .with(ZERO_POINT, SHIFTED_ONE, 8, bursts(32, 3, 1, 1, 4))
          .codes(grid("iq1_s"), stream(0, 8).below(bursts(32, 0, 1, 3, 4)))),
  TQ1_0(
      34,
      2,
      Block.of(256, 54)
          .half(SCALE, 52)
          .with(
              CODE,
              Codebook.of(0, 1, 2),
              1,
              new Trits(List.of(new Trits.Run(32, 5), new Trits.Run(16, 5), new Trits.Run(4, 4))))
          .less(1)),
  TQ2_0(35, 2, Block.of(256, 66).half(SCALE, 64).codes(2, planes(0, 32, 2)).less(1)),
  MXFP4(
      39,
      4,
      Block.of(32, 17)
          .with(SCALE, new Encoding.E8m0(128), 32, stream(0, 8))
          .codes(DOUBLED_FP4, planes(1, 16, 4))),
  NVFP4(
      40,
      4,
      Block.of(64, 36)
          .with(SCALE, new Encoding.E4m3(Encoding.E4m3.LastCode.ZERO), 16, stream(0, 8))
          .codes(FP4, planes(4, 8, 4))),
  Q1_0(41, 1, Block.of(128, 18).half(SCALE, 0).codes(Codebook.of(0, 2), stream(2, 1)).less(1)),
  Q2_0(42, 2, Block.of(64, 18).half(SCALE, 0).codes(2, stream(2, 2)).less(1));

  private final int number;
  private final int bits;
  private final Block block;
  private final int group;

  GgufFormat(int number, int bits, Block block) {
    this.number = number;
    this.bits = bits;
    this.block = block;
    group = block.group();
  }

  /**
   * Four scales and minimums lie in their own bytes; four more in a shared nibble and those bytes'
   * tops.
   */
  private static Block withSixBitFactors(int bytes) {
    IntFunction<Place> sixBits =
        half ->
            bursts(4 + 4 * half, 0, 1, 6, 8)
                .thenAfter(
                    4, bursts(12, 4 * half, 1, 4, 8).below(bursts(4 + 4 * half, 6, 1, 2, 8)));
    return Block.of(256, bytes)
        .half(SCALE, 0)
        .half(OFFSET_SCALE, 2)
        .with(SUB_SCALE, Integers.unsigned(6), 32, sixBits.apply(0))
        .with(SUB_OFFSET, minimums(6), 32, sixBits.apply(1));
  }

  /** The type that a GGUF file gives this number. */
  public static Optional<GgufFormat> numbered(long number) {
    return Arrays.stream(values()).filter(type -> type.number == number).findFirst();
  }

  static Family family() {
    Function<String, GgufFormat> named =
        id ->
            Arrays.stream(values()).filter(type -> type.id().equals(id)).findFirst().orElseThrow();
    return new Family(
        List.of(values()),
        List.of(),
        (id, _, _) -> named.apply(id),
        (id, _, parts, k) -> GgufWeights.restore(named.apply(id), parts, k));
  }

  /**
   * ggml's name in lower case; but MLX's mxfp4 and nvfp4 are packed otherwise, so these have a
   * prefix.
   */
  @Override
  public String id() {
    return (name().endsWith("FP4") ? "gguf-" : "") + name().toLowerCase(Locale.ROOT);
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
    return block.values();
  }

  public int blockValues() {
    return block.values();
  }

  public int blockBytes() {
    return block.bytes();
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    Shape shape = Shape.of(n, (long) (k / block.values()) * block.bytes());
    return List.of(new Part("weight", DType.U8, shape, Part.Columns.ROW_EACH, block.fields(n, k)));
  }

  @Override
  public GgufWeights weights(Shape batch, int n, int k, Parts parts) {
    return new GgufWeights(this, batch.append(n, k), parts.require("weight").data());
  }

  /** The bytes of a tensor whose row-major shape is {@code shape}. */
  public long bytes(Shape shape) {
    long length = shape.rank() == 0 ? 1 : shape.size(-1);
    if (length % block.values() != 0) {
      throw new BadInputException(
          "a row of " + length + " is not whole " + name() + " blocks of " + block.values());
    }
    return shape.count() / block.values() * block.bytes();
  }

  @Override
  public String toString() {
    return id();
  }
}
