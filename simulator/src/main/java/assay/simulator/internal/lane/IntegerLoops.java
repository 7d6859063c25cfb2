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

  /** The bit whose flip and subtraction do the same. Vectors of longs may lack the shift. */
  static long signOf(int spare) {
    return spare == 0 ? 0 : Long.MIN_VALUE >>> spare;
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
      long sign = signOf(spare);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = (((a[lane] ^ sign) - sign) * ((b[lane] ^ sign) - sign) + c[lane]) & mask;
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
      long sign = signOf(spare);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = ((a[lane] ^ sign) - sign) & mask;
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
        int order = compare(a, b, 0);
        int last = compare(a, b, Lanes.COUNT - 1);
        int holds;
        if (order == last) {
          holds = outcome(order);
        } else if (last == 0) {
          holds = (outcome(order) & Integer.MAX_VALUE) | (ifEqual & Integer.MIN_VALUE);
        } else {
          holds = crossing(a, b, -last);
        }
        registers[target].setTruth(lanes, holds);
        return;
      }
      registers[target].setTruth(lanes, loop(a.values(), b.values()));
    }

    /** Bisects for the lanes before, at and after the one place where the order changes. */
    private int crossing(Register a, Register b, int order) {
      int before = lanesWhile(a, b, order, false);
      int upTo = lanesWhile(a, b, order, true);
      return (before & outcome(order)) | (upTo & ~before & ifEqual) | (~upTo & outcome(-order));
    }

    private int lanesWhile(Register a, Register b, int order, boolean orEqual) {
      int count = 0;
      for (int step = Lanes.COUNT / 2; step > 0; step /= 2) {
        int here = compare(a, b, count + step - 1);
        count += here == order || (orEqual && here == 0) ? step : 0;
      }
      return (1 << count) - 1;
    }

    private int compare(Register a, Register b, int lane) {
      return Long.compare(key(a.base + a.stride * lane), key(b.base + b.stride * lane));
    }

    private int outcome(int order) {
      return order < 0 ? ifLess : order == 0 ? ifEqual : ifGreater;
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
      int differ = 0;
      for (int lane = Lanes.COUNT - 1; lane >= 0; lane--) {
        long bits = a[lane] ^ b[lane];
        differ = differ << 1 | (int) ((bits | -bits) >>> (Long.SIZE - 1));
      }
      return ~differ;
    }

    /** A difference's sign tells without a branch, once its overflow is corrected. */
    private int less(long[] a, long[] b) {
      int less = 0;
      if (spare > 0) {
        long sign = (Long.MIN_VALUE ^ bias) >>> spare;
        for (int lane = Lanes.COUNT - 1; lane >= 0; lane--) {
          less = less << 1 | (int) (((a[lane] ^ sign) - (b[lane] ^ sign)) >>> (Long.SIZE - 1));
        }
        return less;
      }
      for (int lane = Lanes.COUNT - 1; lane >= 0; lane--) {
        long x = a[lane] ^ bias;
        long y = b[lane] ^ bias;
        long difference = x - y;
        less = less << 1 | (int) ((difference ^ ((x ^ y) & (difference ^ x))) >>> (Long.SIZE - 1));
      }
      return less;
    }
  }
}
