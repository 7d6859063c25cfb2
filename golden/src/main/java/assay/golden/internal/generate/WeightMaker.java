package assay.golden.internal.generate;

import assay.files.Computes;
import assay.golden.internal.generate.Values.WeightStyle;
import assay.harness.Dice;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Sums;
import assay.reference.format.Format;
import assay.reference.format.SmallFloats;
import assay.reference.format.Weights;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import assay.reference.format.part.Stack;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Weights in any format, with each of its fields and their padding drawn directly. */
final class WeightMaker {
  private static final int E8M0_REACH = 127;

  /** An E4M3 code from 1 to 15, whose sums stay exact, is this plus five bits. */
  private static final int E4M3_ONE = 0x38;

  private static final int SPARSE_TERMS = 8;

  /** Twice the largest scale. Were the two to cancel, it would matter whether a kernel fuses. */
  private static final double ADDEND = 4;

  private final Format format;
  private final List<Part> parts;
  private final Encoding codes;

  /** That of the scales, or else of the weights themselves. */
  private final Encoding magnitudes;

  private final FloatType type;
  private final WeightStyle style;
  private final long seed;
  private final int n;
  private final int k;
  private final Shape batch;
  private final int spread;
  private final int denseBits;
  private final int keepOneIn;

  /** Room for a row of dense weights. */
  private double[] dense = {};

  WeightMaker(Computes computes, Values values, Shape batch, int n, int k) {
    format = computes.format();
    type = format.weightType().orElse(computes.types().scales());
    parts = computes.parts(n, k);
    codes = encodingOf(Role.CODE).orElseThrow();
    magnitudes = encodingOf(Role.SCALE).orElse(codes);
    style = values.weights();
    this.batch = batch;
    this.n = n;
    this.k = k;
    Dice dice = Dice.of(values.seed(), -1);
    seed = dice.bits();
    boolean wideSums = computes.contract().sums() == Sums.F32;
    spread = wideSums ? dice.oneOf(1, 2, 2, 3) : dice.oneOf(0, 1);
    denseBits = wideSums ? dice.oneOf(2, 3, 4, 4, 7, Math.min(type.precision(), 12)) : 2;
    int terms =
        style == WeightStyle.FAINT
            ? 1 << (computes.contract().sums().precision() - 1)
            : format.isQuantized() ? 2 * format.group() : SPARSE_TERMS;
    keepOneIn = Math.max(2, k / terms);
  }

  private Optional<Encoding> encodingOf(Role role) {
    return Part.find(parts, role).map(Field::encoding);
  }

  /** The most that the parts of a weight add up to, in multiples of its scale. */
  double largestElement() {
    if (isFaint()) {
      return 1 + fixedZeroPoint();
    }
    double element =
        switch (codes) {
          case Encoding.Floats _ -> 1;
          case Encoding.E4m3 _ ->
              style.isExact() && style != WeightStyle.SATURATED ? 15 : SmallFloats.E4M3_MAX;
          case Encoding.Integers _ -> 2 * ((1 << codes.bits()) - 1);
          default ->
              codes.largest() + encodingOf(Role.ZERO_POINT).map(Encoding::largest).orElse(0.0);
        };
    return element
        * encodingOf(Role.SUB_SCALE).map(Encoding::largest).orElse(1.0)
        * (encodingOf(Role.SCALE_ADDEND).isPresent() ? 1 + ADDEND / 2 : 1);
  }

  /** The codes 0 and 1 may stand for large numbers, or be multiplied by further codes. */
  private boolean isFaint() {
    return style == WeightStyle.FAINT
        && encodingOf(Role.SUB_SCALE).isEmpty()
        && codes.value(0, 0) == 0
        && codes.value(1, 0) <= 1;
  }

  /** That of faint weights, whose stored zero points are all code 0. */
  private double fixedZeroPoint() {
    return encodingOf(Role.ZERO_POINT).map(zero -> zero.value(0, 0)).orElse(0f);
  }

  /** About how many of the finest steps that any weight has make up one weight. */
  double units() {
    if (isFaint()) {
      return fixedZeroPoint() + 1.0 / keepOneIn;
    }
    if (format.isQuantized()) {
      boolean eighths = codes instanceof Encoding.E4m3 || codes.width() > 1;
      return largestElement() * (eighths ? 8 : 2) * (1 << spread) / 2;
    }
    return (double) (1 << denseBits) / (style == WeightStyle.SPARSE ? keepOneIn / 2 : 1);
  }

  /** The exponent of the smallest scale, or dense weight, that the format can hold. */
  int leastExponent() {
    return magnitudes instanceof Encoding.E8m0
        ? -E8M0_REACH
        : Math.getExponent((double) magnitudes.value(1, 0));
  }

  int topExponent() {
    return magnitudes instanceof Encoding.E8m0
        ? E8M0_REACH
        : Math.getExponent(magnitudes.largest());
  }

  /** Weights whose scales, or dense values, are below twice {@code 2^exponent}. */
  Weights make(int exponent) {
    var stack = new Stack(parts, batch, part -> part.allocate(batch));
    Dice garbage = Dice.of(seed, -2);
    stack.fill(line -> new Line(line, Math.scalb(1.0, exponent), garbage));
    return format.weights(batch, n, k, stack.tensors());
  }

  private static void encodeAll(FloatType stored, double level, double[] values, int[] codes) {
    double most = stored.maxFinite();
    for (int i = 0; i < values.length; i++) {
      double value = level * values[i];
      codes[i] =
          stored.encode((float) (Math.abs(value) > most ? Math.copySign(most, value) : value));
    }
  }

  /** The fields of one stored row. */
  private final class Line implements Stack.Line {
    private final WeightRow row;
    private final double level;
    private final Dice garbage;
    private double[] scales = {};

    Line(long index, double level, Dice garbage) {
      row = new WeightRow(style, type, spread, keepOneIn, seed, index);
      this.level = level;
      this.garbage = garbage;
    }

    @Override
    public boolean draw(Field field, int[] drawn) {
      Encoding encoding = field.encoding();
      int bits = encoding.bits();
      IntUnaryOperator code =
          switch (field.role()) {
            case CODE -> _ -> code(encoding);
            case SIGN -> _ -> row.sign(bits);
            case SUB_SCALE -> _ -> row.subScale(bits);
            case ZERO_POINT, SUB_OFFSET ->
                encoding instanceof Encoding.Floats
                    ? _ -> encoding.encode(row.realZeroPoint(format.bits()))
                    : _ -> encoding.undisputed(row.zeroPoint(bits));
            case SCALE, OFFSET_SCALE -> scales(field);
            case OFFSET -> i -> encoding.encode(offset(scales[i]));
            case GROUP_INDEX -> groupIndex();
            case SCALE_DIVISOR ->
                _ -> encoding.encode(style.isExact() ? 2 : 1 + garbage.fraction());
            case SCALE_ADDEND ->
                _ -> encoding.encode(style == WeightStyle.SPARSE ? 0 : ADDEND * level);
            case CODE_TABLE, SUB_SCALE_TABLE -> Part.usualTable(parts, field);
          };
      int done =
          field.role() == Role.CODE
              ? drawCodes(encoding, drawn, Math.min(field.count(), drawn.length))
              : 0;
      for (int i = done; i < drawn.length; i++) {
        drawn[i] = i < field.count() ? code.applyAsInt(i) : garbage.below(1 << bits);
      }
      return true;
    }

    /**
     * Loops of their own for the commonest codes, which are most of a case. Returns how many it
     * drew.
     */
    private int drawCodes(Encoding encoding, int[] drawn, int count) {
      if (encoding instanceof Encoding.Floats(FloatType stored)) {
        if (dense.length != count) {
          dense = new double[count];
        }
        row.dense(type, denseBits, dense, drawn);
        encodeAll(stored, level, dense, drawn);
        return count;
      }
      if (encoding instanceof Encoding.Integers) {
        row.codes(encoding.bits(), drawn, count);
        return count;
      }
      return 0;
    }

    private int code(Encoding encoding) {
      return switch (encoding) {
        case Encoding.E4m3 _ -> e4m3();
        case Encoding.Codebook book -> Math.min(row.code(book.bits()), book.size() - 1);
        default -> row.code(encoding.bits());
      };
    }

    private int e4m3() {
      int code = row.code(Byte.SIZE);
      if (style == WeightStyle.FAINT) {
        return code * E4M3_ONE;
      }
      if (style.isExact() && style != WeightStyle.RUNS && style != WeightStyle.SATURATED) {
        return (style == WeightStyle.POSITIVE ? 0 : code & 0x80) | (E4M3_ONE + (code & 0x1f));
      }
      return Encoding.E4m3.isLast(code) ? code - 1 : code;
    }

    private IntUnaryOperator scales(Field field) {
      Encoding encoding = field.encoding();
      FloatType precision = encoding instanceof Encoding.Floats(FloatType own) ? own : type;
      double[] values = new double[field.count()];
      Arrays.setAll(values, _ -> level * row.scale(precision));
      scales = values;
      return i ->
          encoding.encode(values[i] == 0 && encoding instanceof Encoding.E8m0 ? level : values[i]);
    }

    /** A group with no scale is its offset alone, unless the row is to be sparse. */
    private double offset(double scale) {
      double unit = scale == 0 && style != WeightStyle.SPARSE ? level : scale;
      return -unit * row.realZeroPoint(format.bits());
    }

    /** Whole groups in shuffled order, as act-order models have them, or any groups at all. */
    private IntUnaryOperator groupIndex() {
      Dice dice = Dice.of(seed, -3);
      boolean balanced = dice.percent(50) || !format.allowsUnevenGroups();
      List<Integer> order = dice.shuffled(IntStream.range(0, k).boxed().toList());
      int group = format.group();
      return i -> balanced ? order.get(i) / group : dice.below(Math.ceilDiv(k, group));
    }
  }
}
