package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import java.util.Collections;

/** {@code mov}, with its packing and unpacking forms. */
final class Moves {
  private Moves() {}

  /** Joins {@code count} sources, the first lowest, and takes the bits from {@code shift} up. */
  static Form form(Type result, int count, Type source, int shift) {
    return new Form(
        result,
        Collections.nCopies(count, source),
        Category.MOVE,
        new Join(source.bits(), source.mask(), shift, result.mask()),
        false,
        null,
        null);
  }

  private record Join(int width, long mask, int shift, long resultMask) implements LaneFunction {
    @Override
    public long apply(long a, long b, long c, long d) {
      long joined =
          (a & mask) | (b & mask) << width | (c & mask) << (2 * width) | (d & mask) << (3 * width);
      return joined >>> shift & resultMask;
    }
  }

  static final class Copy extends LaneOp {
    Copy(Recipe recipe) {
      super(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register source = registers[first];
      if (source.affine) {
        registers[target].setAffine(warp, lanes, source.base, source.stride);
      } else {
        registers[target].set(warp, lanes, source.values());
      }
    }
  }

  static final class Pack extends LaneOp {
    Pack(Recipe recipe) {
      super(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      long[] low = registers[first].values();
      long[] high = registers[second].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      int width = into.bits / 2;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = low[lane] | high[lane] << width;
      }
      into.close(out, lanes);
    }
  }

  static final class Extract extends LaneOp {
    private final int shift;

    Extract(Recipe recipe, int shift) {
      super(recipe);
      this.shift = shift;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      long[] whole = registers[first].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      long mask = into.mask;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = whole[lane] >>> shift & mask;
      }
      into.close(out, lanes);
    }
  }
}
