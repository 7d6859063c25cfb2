package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import org.jspecify.annotations.Nullable;

/** Whole-warp logic, shifts and selection. */
final class BitLoops {
  private static final int AND = 0xc0;
  private static final int OR = 0xfc;
  private static final int XOR = 0x3c;
  private static final int NOT = 0x0f;

  private BitLoops() {}

  static @Nullable Op find(Opcode opcode, Recipe recipe) {
    return switch (opcode.mnemonic()) {
      case "and" -> logic(recipe, AND);
      case "or" -> logic(recipe, OR);
      case "xor" -> logic(recipe, XOR);
      case "not" -> logic(recipe, NOT);
      case "shl" -> new ShiftLeft(recipe);
      case "shr" -> new ShiftRight(recipe);
      case "lop3" -> recipe.sources().size() == 4 ? new Lookup(recipe) : null;
      case "prmt" -> opcode.modifiers().size() == 1 ? new Permute(recipe) : null;
      case "bfe" -> opcode.has("u32") || opcode.has("s32") ? new Field(recipe) : null;
      default -> null;
    };
  }

  static Op select(Recipe recipe) {
    return new Select(recipe);
  }

  private static Op logic(Recipe recipe, int table) {
    return recipe.form().result() == Type.PRED
        ? new PredicateLogic(recipe, table)
        : new Logic(recipe, table);
  }

  /** A function of two bits, as the exclusive or of some of 1, a, b and a &amp; b. */
  private abstract static class Bitwise extends LaneOp {
    private final long one;
    private final long left;
    private final long right;
    private final long both;

    /** The table is {@code lop3}'s, for a function that ignores its third source. */
    Bitwise(Recipe recipe, int table) {
      super(recipe);
      one = -(table & 1L);
      right = one ^ -(table >> 2 & 1L);
      left = one ^ -(table >> 4 & 1L);
      both = one ^ left ^ right ^ -(table >> 6 & 1L);
    }

    final long apply(long a, long b) {
      return one ^ (a & left) ^ (b & right) ^ (a & b & both);
    }
  }

  private static final class PredicateLogic extends Bitwise {
    PredicateLogic(Recipe recipe, int table) {
      super(recipe, table);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      registers[target].setTruth(
          lanes, (int) apply(registers[first].truth, registers[second].truth));
    }
  }

  private static final class Logic extends Bitwise {
    private final int table;

    Logic(Recipe recipe, int table) {
      super(recipe, table);
      this.table = table;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register a = registers[first];
      Register b = registers[second];
      Register into = registers[target];
      if (a.affine && b.isUniform()) {
        // Only the low bits differ between lanes; the operation may keep them all or fix them all.
        long varying = a.stride == 0 ? 0 : -1L >>> Long.numberOfLeadingZeros(a.base ^ a.end());
        long fromZeros = apply(0, b.base) & varying;
        long fromOnes = apply(-1, b.base) & varying;
        if (fromZeros == fromOnes || (fromZeros == 0 && fromOnes == varying)) {
          into.setAffine(warp, lanes, apply(a.base, b.base), fromZeros == fromOnes ? 0 : a.stride);
          return;
        }
      }
      loop(warp, a.values(), b.values(), into, lanes);
    }

    private void loop(Warp warp, long[] a, long[] b, Register into, int lanes) {
      long[] out = into.open(warp, lanes);
      switch (table) {
        case AND -> and(a, b, out);
        case OR -> or(a, b, out);
        default -> xor(a, b, table == NOT ? into.mask : 0, out);
      }
      into.close(out, lanes);
    }

    private static void and(long[] a, long[] b, long[] out) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = a[lane] & b[lane];
      }
    }

    private static void or(long[] a, long[] b, long[] out) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = a[lane] | b[lane];
      }
    }

    private static void xor(long[] a, long[] b, long flip, long[] out) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = a[lane] ^ b[lane] ^ flip;
      }
    }
  }

  /** A loop for the usual control operands, with the form behind it for the others. */
  private abstract static class Usual extends LaneOp {
    final FormOp general;

    Usual(Recipe recipe) {
      super(recipe);
      general = new FormOp(recipe);
    }
  }

  private static final class ShiftLeft extends Usual {
    ShiftLeft(Recipe recipe) {
      super(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register a = registers[first];
      Register b = registers[second];
      Register into = registers[target];
      if (!b.isUniform() || b.base >= a.bits) {
        general.compute(warp, registers, lanes);
      } else if (a.affine) {
        into.setAffine(warp, lanes, a.base << b.base, a.stride << b.base);
      } else {
        loop(warp, a.values(), (int) b.base, into, lanes);
      }
    }

    private static void loop(Warp warp, long[] a, int shift, Register into, int lanes) {
      long[] out = into.open(warp, lanes);
      long mask = into.mask;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = a[lane] << shift & mask;
      }
      into.close(out, lanes);
    }
  }

  private static final class ShiftRight extends Usual {
    private final boolean signed;

    ShiftRight(Recipe recipe) {
      super(recipe);
      signed = recipe.sourceType(0).isSigned();
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register a = registers[first];
      Register b = registers[second];
      if (b.isUniform() && b.base < a.bits) {
        extract(warp, a, (int) b.base, a.bits - (int) b.base, signed, registers[target], lanes);
      } else {
        general.compute(warp, registers, lanes);
      }
    }
  }

  private static final class Field extends Usual {
    private final boolean signed;

    Field(Recipe recipe) {
      super(recipe);
      signed = recipe.sourceType(0).isSigned();
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register start = registers[second];
      Register length = registers[third];
      if (start.isUniform()
          && length.isUniform()
          && length.base > 0
          && start.base + length.base <= Integer.SIZE) {
        extract(
            warp,
            registers[first],
            (int) start.base,
            (int) length.base,
            signed,
            registers[target],
            lanes);
      } else {
        general.compute(warp, registers, lanes);
      }
    }
  }

  private static void extract(
      Warp warp, Register a, int start, int length, boolean signed, Register into, int lanes) {
    int up = Long.SIZE - start - length;
    int down = Long.SIZE - length;
    long mask = signed ? into.mask : -1L >>> down;
    if (a.affine && a.base >>> start == a.end() >>> start && (a.base ^ a.end()) >= 0) {
      into.setAffine(warp, lanes, a.base << up >> down & mask, 0);
      return;
    }
    long[] values = a.values();
    long[] out = into.open(warp, lanes);
    long field = -1L >>> down;
    long sign = signed ? IntegerLoops.signOf(down) : 0;
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      out[lane] = (((values[lane] >>> start & field) ^ sign) - sign) & mask;
    }
    into.close(out, lanes);
  }

  private static final class Lookup extends Usual {
    private final int tableSlot;

    Lookup(Recipe recipe) {
      super(recipe);
      tableSlot = recipe.source(3);
    }

    @Override
    void compute(Warp warp, Register[] registers, int lanes) {
      general.compute(warp, registers, lanes);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (!registers[tableSlot].isUniform() || registers[tableSlot].undefined != 0) {
        general.execute(warp, registers, lanes);
        return;
      }
      long table = registers[tableSlot].base;
      long[] a = registers[first].values();
      long[] b = registers[second].values();
      long[] c = registers[third].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        long ifSet = ofTwo(table >> 4, b[lane], c[lane]);
        out[lane] = choose(a[lane], ifSet, ofTwo(table, b[lane], c[lane])) & into.mask;
      }
      into.close(out, lanes);
    }

    private static long ofTwo(long table, long b, long c) {
      return choose(
          b,
          choose(c, -(table >> 3 & 1), -(table >> 2 & 1)),
          choose(c, -(table >> 1 & 1), -(table & 1)));
    }
  }

  private static long choose(long condition, long ifSet, long ifClear) {
    return ifClear ^ (condition & (ifSet ^ ifClear));
  }

  private static final class Permute extends Usual {
    private static final int REPLICATE_SIGNS = 0x8888;

    Permute(Recipe recipe) {
      super(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      Register selector = registers[third];
      if (!selector.isUniform()) {
        general.compute(warp, registers, lanes);
        return;
      }
      int picks = (int) selector.base << 3;
      long[] a = registers[first].values();
      long[] b = registers[second].values();
      Register into = registers[target];
      long[] out = into.open(warp, lanes);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        long bytes = a[lane] | b[lane] << Integer.SIZE;
        out[lane] =
            (bytes >>> (picks & 56) & 0xff)
                | (bytes >>> (picks >> 4 & 56) & 0xff) << 8
                | (bytes >>> (picks >> 8 & 56) & 0xff) << 16
                | (bytes >>> (picks >> 12 & 56) & 0xff) << 24;
      }
      if ((selector.base & REPLICATE_SIGNS) != 0) {
        replicateSigns(selector.base, out);
      }
      into.close(out, lanes);
    }

    private static void replicateSigns(long selector, long[] out) {
      long signs =
          (selector & 0x8) << 4
              | (selector & 0x80) << 8
              | (selector & 0x800) << 12
              | (selector & 0x8000) << 16;
      long kept = ~((signs << 1) - (signs >>> 7));
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        long set = out[lane] & signs;
        out[lane] = (out[lane] & kept) | ((set << 1) - (set >>> 7));
      }
    }
  }

  private static final class Select extends LaneOp {
    Select(Recipe recipe) {
      super(recipe);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      int truth = registers[third].truth & lanes;
      Register into = registers[target];
      Register only = truth == lanes ? registers[first] : truth == 0 ? registers[second] : null;
      if (only != null && only.affine) {
        into.setAffine(warp, lanes, only.base, only.stride);
        return;
      }
      if (only != null) {
        into.set(warp, lanes, only.values());
        return;
      }
      long[] a = registers[first].values();
      long[] b = registers[second].values();
      long[] out = into.open(warp, lanes);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        out[lane] = choose(-(truth >>> lane & 1L), a[lane], b[lane]);
      }
      into.close(out, lanes);
    }
  }
}
