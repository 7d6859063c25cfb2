package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.alu.Opcode;

/** Which bits of a result are undefined, given those of its sources. */
public enum Dependence {
  /** Each bit is a function of one bit of each source. */
  BITS,
  /** The same for the first source, which the others shift. */
  SHIFTED_ONE,
  /** The same for the first two sources. */
  SHIFTED_TWO,
  /** A bit depends on the bits at and below its place. */
  UPWARD,
  /** Like {@link #UPWARD}, but a factor that is zero hides the other. */
  PRODUCT,
  /** {@code dp4a}: a zero byte hides the byte that it multiplies. */
  BYTE_PRODUCTS,
  /** Each half depends on the same half of each source. */
  HALVES,
  /** The upper half comes from the first source and the lower from the second. */
  PACKED,
  /** Everything depends on everything. Zero times an undefined float may be NaN. */
  WHOLE;

  static final int MOST_SOURCES = 5;

  public static Dependence of(Opcode opcode, Form form) {
    Type result = form.result();
    Type source = form.sources().getFirst();
    boolean integers = !result.isFloat() && !source.isFloat() && !opcode.has("sat");
    if (result.isPair() && opcode.mnemonic().equals("cvt") && form.sources().size() == 2) {
      return PACKED;
    }
    if (source.isPair() && (result.isPair() || result.bits() == source.bits())) {
      return HALVES;
    }
    return switch (opcode.mnemonic()) {
      case "and", "or", "xor", "not", "lop3", "selp", "brev" -> BITS;
      case "cvt" -> integers ? BITS : WHOLE;
      case "shl", "shr", "bfe", "szext" -> SHIFTED_ONE;
      case "prmt", "shf", "bfi" -> SHIFTED_TWO;
      case "add", "sub", "neg" -> integers ? UPWARD : WHOLE;
      case "mul", "mad" -> integers && !opcode.has("hi") ? PRODUCT : WHOLE;
      case "dp4a" -> BYTE_PRODUCTS;
      default -> WHOLE;
    };
  }

  /** The undefined bits of the result, from the sources' values and their undefined bits. */
  long undefined(Recipe recipe, long[] values, long[] unknown) {
    Type result = recipe.form().result();
    long any = unknown[0] | unknown[1] | unknown[2] | unknown[3] | unknown[4];
    long low = result.mask() >>> (result.bits() / 2);
    long bits =
        switch (this) {
          case BITS -> probe(recipe, values, unknown);
          case SHIFTED_ONE -> (unknown[1] | unknown[2]) == 0 ? probe(recipe, values, unknown) : -1;
          case SHIFTED_TWO -> (unknown[2] | unknown[3]) == 0 ? probe(recipe, values, unknown) : -1;
          case UPWARD -> any | -any;
          case PRODUCT -> {
            long live = isZero(values, unknown, -1) ? unknown[2] : any;
            yield live | -live;
          }
          case BYTE_PRODUCTS -> {
            long live = unknown[2];
            for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
              long field = 0xffL << shift;
              live |= isZero(values, unknown, field) ? 0 : (unknown[0] | unknown[1]) & field;
            }
            yield live == 0 ? 0 : -1;
          }
          case HALVES -> halves(recipe, unknown, low);
          case PACKED -> (unknown[0] == 0 ? 0 : ~low) | (unknown[1] == 0 ? 0 : low);
          case WHOLE -> any == 0 ? 0 : -1;
        };
    return bits & result.mask();
  }

  private static boolean isZero(long[] values, long[] unknown, long field) {
    return ((values[0] | unknown[0]) & field) == 0 || ((values[1] | unknown[1]) & field) == 0;
  }

  private static long halves(Recipe recipe, long[] unknown, long low) {
    long bits = 0;
    for (int i = 0; i < MOST_SOURCES; i++) {
      Type type = recipe.sourceType(i);
      int half = type.bits() / 2;
      bits |= unknown[i] >>> half == 0 ? 0 : type == Type.PRED ? -1 : ~low;
      bits |= (unknown[i] & type.mask() >>> half) == 0 ? 0 : low;
    }
    return bits;
  }

  /** Flips the undefined bits of each subset of the sources, and sees which result bits move. */
  private static long probe(Recipe recipe, long[] values, long[] unknown) {
    LaneFunction function = recipe.form().function();
    int tainted = 0;
    for (int i = 0; i < 4; i++) {
      tainted |= unknown[i] == 0 ? 0 : 1 << i;
    }
    long plain = function.apply(values[0], values[1], values[2], values[3]);
    long moved = 0;
    for (int subset = tainted; subset != 0; subset = (subset - 1) & tainted) {
      moved |=
          plain
              ^ function.apply(
                  values[0] ^ (unknown[0] & -(subset & 1L)),
                  values[1] ^ (unknown[1] & -(subset >> 1 & 1L)),
                  values[2] ^ (unknown[2] & -(subset >> 2 & 1L)),
                  values[3] ^ (unknown[3] & -(subset >> 3 & 1L)));
    }
    return moved;
  }
}
