package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.simd.LaneVectors;
import assay.simulator.internal.simd.Warmup;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Whole-warp float arithmetic, rounding to nearest. */
final class FloatLoops {
  private static final long SINGLE_NAN = 0x7fffffff;
  private static final long HALF_NAN = 0x7fff;

  private static final float LEAST_NORMAL_HALF = 0x1p-14f;

  private static final Factors SINGLES = new Factors(0x3f800000L, 0x80000000L);
  private static final Factors WIDENED_PAIRS =
      new Factors(0x3f8000003f800000L, 0x8000000080000000L);

  /** What turns each operation into a fused one. */
  private static final class Factors {
    final long[] one = new long[Lanes.COUNT];
    final long[] minusOne = new long[Lanes.COUNT];
    final long[] minusZero = new long[Lanes.COUNT];

    Factors(long ones, long signs) {
      Arrays.fill(one, ones);
      Arrays.fill(minusOne, ones | signs);
      Arrays.fill(minusZero, signs);
    }

    /** The result is {@code b} times this, plus the {@link #addend}. */
    long[] factor(Terms terms, long[] a) {
      return terms == Terms.SUM ? one : terms == Terms.DIFFERENCE ? minusOne : a;
    }

    long[] addend(Terms terms, long[] a, long[] c) {
      return terms == Terms.FUSED ? c : terms == Terms.PRODUCT ? minusZero : a;
    }
  }

  private FloatLoops() {}

  static @Nullable Op find(Opcode opcode, Recipe recipe) {
    Type type = recipe.form().result();
    boolean flushes = opcode.has("ftz") && type == Type.F32 && !opcode.mnemonic().equals("cvt");
    int understood = opcode.typeNames().size() + (opcode.has("rn") ? 1 : 0) + (flushes ? 1 : 0);
    if (opcode.modifiers().size() != understood) {
      return null;
    }
    return switch (opcode.mnemonic()) {
      case "add", "sub", "mul", "fma", "mad" -> {
        Terms terms = Terms.of(opcode.mnemonic());
        yield type == Type.F64
            ? null
            : type == Type.F32 ? new Single(recipe, terms, flushes) : new Narrow(recipe, terms);
      }
      case "cvt" -> ConversionLoops.find(recipe, type, recipe.sourceType(0));
      default -> null;
    };
  }

  static float single(long bits) {
    return Float.intBitsToFloat((int) bits);
  }

  static long bits(float value) {
    return Float.isNaN(value) ? SINGLE_NAN : Integer.toUnsignedLong(Float.floatToRawIntBits(value));
  }

  private static float widen(long bits, boolean brain) {
    return brain ? single(bits << Short.SIZE) : Float.float16ToFloat((short) bits);
  }

  static long narrow(float value, boolean brain) {
    if (Float.isNaN(value)) {
      return HALF_NAN;
    }
    int bits = Float.floatToRawIntBits(value);
    return brain
        ? (bits + 0x7fff + (bits >>> 16 & 1)) >>> 16
        : Float.floatToFloat16(value) & 0xffff;
  }

  /** Which operation it is. */
  private enum Terms {
    SUM,
    DIFFERENCE,
    PRODUCT,
    FUSED;

    static Terms of(String mnemonic) {
      return switch (mnemonic) {
        case "add" -> SUM;
        case "sub" -> DIFFERENCE;
        case "mul" -> PRODUCT;
        default -> FUSED;
      };
    }
  }

  /** {@code .ftz} changes nothing unless a number is tiny, and then the form does the work. */
  private static final class Single extends LaneOp {
    private final Terms terms;
    private final boolean flushes;
    private final FormOp general;

    Single(Recipe recipe, Terms terms, boolean flushes) {
      super(recipe);
      this.terms = terms;
      this.flushes = flushes;
      general = new FormOp(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (registers[first].isUniform()
          && registers[second].isUniform()
          && registers[third].isUniform()) {
        general.compute(warp, registers, lanes);
        return;
      }
      long[] a = registers[first].values();
      long[] b = registers[second].values();
      long[] c = registers[third].values();
      Register into = registers[target];
      long[] out = flushes ? warp.memory.payload.values[0] : into.open(warp, lanes);
      long[] factor = SINGLES.factor(terms, a);
      long[] addend = SINGLES.addend(terms, a, c);
      if (Warmup.FUSE.isOver()) {
        LaneVectors.fuse(factor, b, addend, out, Lanes.COUNT);
      } else {
        fuse(factor, b, addend, out);
      }
      if (!flushes) {
        into.close(out, lanes);
      } else if (Warmup.FLUSHING.isOver()
          ? LaneVectors.hasTiny(a, b, c, out, Lanes.COUNT)
          : hasTiny(a, b, c, out)) {
        general.compute(warp, registers, lanes);
      } else {
        into.set(warp, lanes, out);
      }
    }

    private static void fuse(long[] a, long[] b, long[] c, long[] out) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = bits(Math.fma(single(a[lane]), single(b[lane]), single(c[lane])));
      }
    }

    private static boolean hasTiny(long[] a, long[] b, long[] c, long[] d) {
      long any = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        any |= tininess(a[lane]) | tininess(b[lane]) | tininess(c[lane]) | tininess(d[lane]);
      }
      return any < 0;
    }

    /** Negative if it is above zero in size, and no larger than the least normal number. */
    private static long tininess(long bits) {
      return ((bits - 1) & Integer.MAX_VALUE) - (1 << 23);
    }
  }

  /** f16 and bf16, alone or in pairs. */
  private static final class Narrow extends LaneOp {
    private final Terms terms;
    private final boolean brain;
    private final boolean pair;

    Narrow(Recipe recipe, Terms terms) {
      super(recipe);
      this.terms = terms;
      Type type = recipe.form().result();
      brain = type.element() == Type.BF16;
      pair = type != type.element();
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      long[] a = registers[first].values();
      long[] b = registers[second].values();
      long[] c = registers[third].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      if (!brain && Warmup.HALVES.isOver()) {
        widened(warp.memory.payload.values, a, b, c, out);
      } else {
        loop(a, b, c, out);
      }
      into.close(out, lanes);
    }

    private void widened(long[][] room, long[] a, long[] b, long[] c, long[] out) {
      LaneVectors.widen(a, room[0], Lanes.COUNT);
      LaneVectors.widen(b, room[1], Lanes.COUNT);
      if (terms == Terms.FUSED) {
        LaneVectors.widen(c, room[2], Lanes.COUNT);
      }
      LaneVectors.fuseToOdd(
          WIDENED_PAIRS.factor(terms, room[0]),
          room[1],
          WIDENED_PAIRS.addend(terms, room[0], room[2]),
          room[0],
          Lanes.COUNT);
      LaneVectors.narrow(room[0], out, Lanes.COUNT);
    }

    private void loop(long[] a, long[] b, long[] c, long[] out) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        long high = pair ? apply(a[lane] >>> 16, b[lane] >>> 16, c[lane] >>> 16) << 16 : 0;
        out[lane] = high | apply(a[lane], b[lane], c[lane]);
      }
    }

    private long apply(long a, long b, long c) {
      float x = widen(a, brain);
      float y = widen(b, brain);
      // A float has over twice the bits of either type, so rounding a sum twice does no harm.
      if (terms == Terms.SUM || terms == Terms.DIFFERENCE) {
        return narrow(terms == Terms.SUM ? x + y : x - y, brain);
      }
      float z = terms == Terms.FUSED ? widen(c, brain) : -0f;
      float near = Math.fma(x, y, z);
      return narrow(mayBeTie(near) ? roundedToOdd((double) x * y, z) : near, brain);
    }

    /** Rounding twice goes wrong only if the first lands halfway between two narrow numbers. */
    private boolean mayBeTie(float value) {
      int bits = Float.floatToRawIntBits(value);
      return brain
          ? (bits & 0xffff) == 0x8000
          : (bits & 0x1fff) == 0x1000 || (value != 0 && Math.abs(value) < LEAST_NORMAL_HALF);
    }

    /** The sum, cut to a float whose last bit tells whether anything was lost. */
    private static float roundedToOdd(double a, double b) {
      double sum = a + b;
      float near = (float) sum;
      double part = sum - a;
      double lost = (sum - near) + ((a - (sum - part)) + (b - part));
      if (!(lost > 0 || lost < 0)) {
        return near;
      }
      int bits = Float.floatToRawIntBits(near);
      boolean tooLarge = (lost < 0) == (bits >= 0);
      return Float.intBitsToFloat((bits - (tooLarge ? 1 : 0)) | 1);
    }
  }
}
