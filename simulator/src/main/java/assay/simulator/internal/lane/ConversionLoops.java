package assay.simulator.internal.lane;

import static assay.simulator.internal.lane.FloatLoops.bits;
import static assay.simulator.internal.lane.FloatLoops.narrow;
import static assay.simulator.internal.lane.FloatLoops.single;

import assay.ptx.Type;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.simd.LaneVectors;
import assay.simulator.internal.simd.Warmup;
import org.jspecify.annotations.Nullable;

/** Whole-warp conversions to floats, rounding to nearest. */
final class ConversionLoops {
  private ConversionLoops() {}

  static @Nullable Op find(Recipe recipe, Type to, Type from) {
    if (to == Type.F32 && from == Type.F16) {
      return new FromHalf(recipe);
    }
    if (to == Type.F32 && from == Type.BF16) {
      return new FromBrain(recipe);
    }
    if (to == Type.F32 && !from.isFloat() && from != Type.U64) {
      return new FromInteger(recipe);
    }
    if (to == Type.F16 && (from == Type.S32 || from == Type.S16 || from == Type.U16)) {
      return new IntegerToHalf(recipe);
    }
    boolean narrows = to.element() == Type.F16 || to.element() == Type.BF16;
    return narrows && from == Type.F32 ? new ToNarrow(recipe) : null;
  }

  private static final class FromHalf extends LaneOp {
    FromHalf(Recipe recipe) {
      super(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register into = registers[target];
      if (registers[first].isUniform()) {
        into.setUniform(warp, lanes, bits(Float.float16ToFloat((short) registers[first].base)));
        return;
      }
      long[] a = registers[first].values();
      long[] out = into.open(warp, lanes);
      if (Warmup.WIDEN.isOver()) {
        LaneVectors.widen(a, out, Lanes.COUNT);
      } else {
        for (int lane = 0; lane < Lanes.COUNT; lane++) {
          out[lane] = bits(Float.float16ToFloat((short) a[lane]));
        }
      }
      into.close(out, lanes);
    }
  }

  private static final class FromBrain extends LaneOp {
    FromBrain(Recipe recipe) {
      super(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      long[] a = registers[first].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = a[lane] << Short.SIZE;
      }
      into.close(out, lanes);
    }
  }

  private static final class FromInteger extends LaneOp {
    private final int spare;
    private final boolean fitsInt;

    FromInteger(Recipe recipe) {
      super(recipe);
      Type type = recipe.sourceType(0);
      fitsInt = type.bits() < Integer.SIZE || type == Type.S32;
      spare = IntegerLoops.spareBits(recipe.sourceType(0));
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      long[] a = registers[first].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      if (fitsInt && Warmup.TO_FLOAT.isOver()) {
        LaneVectors.toFloat(a, spare, out, Lanes.COUNT);
      } else {
        for (int lane = 0; lane < Lanes.COUNT; lane++) {
          float value = (float) (a[lane] << spare >> spare);
          out[lane] = Integer.toUnsignedLong(Float.floatToRawIntBits(value));
        }
      }
      into.close(out, lanes);
    }
  }

  /** An integer that no f32 holds is beyond every f16, so rounding twice does no harm. */
  private static final class IntegerToHalf extends LaneOp {
    private final int spare;

    IntegerToHalf(Recipe recipe) {
      super(recipe);
      spare = recipe.sourceType(0) == Type.S16 ? Short.SIZE : 0;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      long[] a = registers[first].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      if (Warmup.HALVES.isOver()) {
        LaneVectors.toFloat(a, spare, out, Lanes.COUNT);
        LaneVectors.narrow(out, out, Lanes.COUNT);
      } else {
        for (int lane = 0; lane < Lanes.COUNT; lane++) {
          out[lane] = narrow((float) ((int) a[lane] << spare >> spare), false);
        }
      }
      into.close(out, lanes);
    }
  }

  private static final class ToNarrow extends LaneOp {
    private final boolean brain;
    private final boolean pair;

    ToNarrow(Recipe recipe) {
      super(recipe);
      brain = recipe.form().result().element() == Type.BF16;
      pair = recipe.sources().size() == 2;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      long[] a = registers[first].values();
      long[] b = registers[second].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      if (!brain && Warmup.HALVES.isOver()) {
        for (int lane = 0; lane < Lanes.COUNT; lane++) {
          out[lane] = a[lane] << (pair ? Integer.SIZE : 0) | b[lane];
        }
        LaneVectors.narrow(out, out, Lanes.COUNT);
      } else {
        for (int lane = 0; lane < Lanes.COUNT; lane++) {
          long value = narrow(single(a[lane]), brain);
          out[lane] = pair ? value << 16 | narrow(single(b[lane]), brain) : value;
        }
      }
      into.close(out, lanes);
    }
  }
}
