package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.simd.LaneVectors;
import assay.simulator.internal.simd.Warmup;
import org.jspecify.annotations.Nullable;

/** Whole-warp integer arithmetic, conversion and comparison. */
final class IntegerLoops {
  private IntegerLoops() {}

  static @Nullable Op find(Opcode opcode, Recipe recipe) {
    return switch (opcode.mnemonic()) {
      case "add" -> new Add(recipe, 1);
      case "sub" -> new Add(recipe, -1);
      case "mul", "mad" -> opcode.has("hi") ? null : new MultiplyAdd(recipe, opcode.has("wide"));
      case "cvt" -> new Convert(recipe);
      case "dp4a" -> new Dot(recipe);
      case "setp" -> recipe.sources().size() == 2 ? new Compare(recipe, opcode) : null;
      default -> null;
    };
  }

  /** The shift left and back that extends a value of {@code type} to a long. */
  static int spareBits(Type type) {
    return type.isSigned() ? Long.SIZE - type.bits() : 0;
  }

  /** Whether the lanes are evenly spaced after that extension. */
  static boolean extendsEvenly(Register register, int spare) {
    return spare == 0 ? register.affine : register.isAffineWithSign();
  }

  private static final class Add extends LaneOp {
    private final long sign;

    Add(Recipe recipe, long sign) {
      super(recipe);
      this.sign = sign;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register a = registers[first];
      Register b = registers[second];
      Register into = registers[target];
      if (a.affine && b.affine) {
        into.setAffine(warp, lanes, a.base + sign * b.base, a.stride + sign * b.stride);
      } else {
        loop(warp, a.values(), b.values(), into, lanes);
      }
    }

    private void loop(Warp warp, long[] a, long[] b, Register into, int lanes) {
      long[] out = into.open(warp, lanes);
      long mask = into.mask;
      long flip = sign >> 1;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = (a[lane] + (b[lane] ^ flip) - flip) & mask;
      }
      into.close(out, lanes);
    }
  }

  private static final class MultiplyAdd extends LaneOp {
    private final int spare;

    MultiplyAdd(Recipe recipe, boolean wide) {
      super(recipe);
      spare = wide ? spareBits(recipe.sourceType(0)) : 0;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register a = registers[first];
      Register b = registers[second];
      Register c = registers[third];
      Register into = registers[target];
      if (extendsEvenly(a, spare)
          && extendsEvenly(b, spare)
          && c.affine
          && (a.stride == 0 || b.stride == 0)) {
        long x = a.base << spare >> spare;
        long y = b.base << spare >> spare;
        into.setAffine(warp, lanes, x * y + c.base, x * b.stride + y * a.stride + c.stride);
      } else {
        loop(warp, a.values(), b.values(), c.values(), into, lanes);
      }
    }

    private void loop(Warp warp, long[] a, long[] b, long[] c, Register into, int lanes) {
      long[] out = into.open(warp, lanes);
      long mask = into.mask;
      int shift = spare;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = ((a[lane] << shift >> shift) * (b[lane] << shift >> shift) + c[lane]) & mask;
      }
      into.close(out, lanes);
    }
  }

  private static final class Dot extends LaneOp {
    private final FormOp general;
    private final int maskOfA;
    private final int maskOfB;

    Dot(Recipe recipe) {
      super(recipe);
      general = new FormOp(recipe);
      maskOfA = recipe.sourceType(0).isSigned() ? -1 : 0xff;
      maskOfB = recipe.sourceType(1).isSigned() ? -1 : 0xff;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (!Warmup.DOT.isOver()) {
        general.compute(warp, registers, lanes);
        return;
      }
      long[] a = registers[first].values();
      long[] b = registers[second].values();
      long[] c = registers[third].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      LaneVectors.dot(a, maskOfA, b, maskOfB, c, out, Lanes.COUNT);
      into.close(out, lanes);
    }
  }

  private static final class Convert extends LaneOp {
    private final int spare;

    Convert(Recipe recipe) {
      super(recipe);
      spare = spareBits(recipe.sourceType(0));
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register a = registers[first];
      Register into = registers[target];
      if (extendsEvenly(a, spare)) {
        into.setAffine(warp, lanes, a.base << spare >> spare, a.stride);
      } else {
        loop(warp, a.values(), into, lanes);
      }
    }

    private void loop(Warp warp, long[] a, Register into, int lanes) {
      long[] out = into.open(warp, lanes);
      long mask = into.mask;
      int shift = spare;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = a[lane] << shift >> shift & mask;
      }
      into.close(out, lanes);
    }
  }

  private static final class Compare extends LaneOp {
    private final int ifLess;
    private final int ifEqual;
    private final int ifGreater;

    /** Turns the order of the type into that of longs. */
    private final long bias;

    private final int spare;

    Compare(Recipe recipe, Opcode opcode) {
      super(recipe);
      ifLess = opcode.choice("lt", "le", "lo", "ls", "ne").isEmpty() ? 0 : Lanes.ALL;
      ifEqual = opcode.choice("eq", "le", "ls", "ge", "hs").isEmpty() ? 0 : Lanes.ALL;
      ifGreater = opcode.choice("gt", "ge", "hi", "hs", "ne").isEmpty() ? 0 : Lanes.ALL;
      Type type = recipe.sourceType(0);
      bias = type.isSigned() ? 0 : Long.MIN_VALUE;
      spare = Long.SIZE - type.bits();
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register a = registers[first];
      Register b = registers[second];
      if (a.isAffineWithSign() && b.isAffineWithSign()) {
        // The difference is monotonic, so lanes between two that agree agree with them.
        int order = Long.compare(key(a.base), key(b.base));
        if (order == Long.compare(key(a.end()), key(b.end()))) {
          registers[target].setTruth(lanes, order < 0 ? ifLess : order == 0 ? ifEqual : ifGreater);
          return;
        }
      }
      registers[target].setTruth(lanes, loop(a.values(), b.values()));
    }

    private long key(long value) {
      return value << spare ^ bias;
    }

    /** Two of the three outcomes are always alike, so one test is enough. */
    private int loop(long[] a, long[] b) {
      if (ifLess == ifGreater) {
        return equal(a, b) ^ ifLess;
      }
      return ifEqual == ifGreater ? less(a, b) ^ ifGreater : less(b, a) ^ ifLess;
    }

    private static int equal(long[] a, long[] b) {
      int equal = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        equal |= (a[lane] == b[lane] ? 1 : 0) << lane;
      }
      return equal;
    }

    private int less(long[] a, long[] b) {
      int less = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        less |= (key(a[lane]) < key(b[lane]) ? 1 : 0) << lane;
      }
      return less;
    }
  }
}
