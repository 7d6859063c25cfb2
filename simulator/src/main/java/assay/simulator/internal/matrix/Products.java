package assay.simulator.internal.matrix;

import assay.simulator.internal.alu.DoubleArithmetic;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.alu.Rounding;
import assay.simulator.internal.gpu.Architecture.TensorCores;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Builds the forms of {@code mma} and {@code wmma.mma}. */
final class Products {
  private static final String MMA = "mma sync aligned ";
  private static final String WMMA = "wmma mma sync aligned ";
  private static final String WMMA_16 = WMMA + "row|col row|col m16n16k16|m32n8k16|m8n32k16 ";

  static final String SYNTAX =
      (MMA + "m8n8k4 row|col row|col f16|f32 f16 f16 f16\n")
          + (MMA + "m8n8k4 row|col row|col f32 f16 f16 f32\n")
          + (MMA + "m16n8k8|m16n8k16 row col f16 f16 f16 f16\n")
          + (MMA + "m16n8k8|m16n8k16 row col f32 f16 f16 f32\n")
          + (MMA + "m16n8k8|m16n8k16 row col f32 bf16 bf16 f32\n")
          + (MMA + "m16n8k4|m16n8k8 row col f32 tf32 tf32 f32\n")
          + (MMA + "m16n8k16|m16n8k32 row col f16 e4m3|e5m2 e4m3|e5m2 f16\n")
          + (MMA + "m16n8k16|m16n8k32 row col f32 e4m3|e5m2 e4m3|e5m2 f32\n")
          + (MMA + "m8n8k4|m16n8k4|m16n8k8|m16n8k16 row col [rn|rz|rm|rp] f64 f64 f64 f64\n")
          + (MMA + "m8n8k16|m16n8k16|m16n8k32 row col [satfinite] s32 u8|s8 u8|s8 s32\n")
          + (MMA + "m8n8k32|m16n8k32|m16n8k64 row col [satfinite] s32 u4|s4 u4|s4 s32\n")
          + (MMA + "m8n8k128|m16n8k128|m16n8k256 row col s32 b1 b1 s32 and|xor popc\n")
          + (WMMA_16 + "f16|f32 f16|f32\n")
          + (WMMA_16 + "f32 bf16 bf16 f32\n")
          + (WMMA_16 + "s32 u8 u8 s32 [satfinite]\n")
          + (WMMA_16 + "s32 s8 s8 s32 [satfinite]\n")
          + (WMMA + "row|col row|col m16n16k8 f32 tf32 tf32 f32\n")
          + (WMMA + "row|col row|col m8n8k4 [rn|rz|rm|rp] f64 f64 f64 f64\n")
          + (WMMA + "row col m8n8k32 s32 u4 u4 s32 [satfinite]\n")
          + (WMMA + "row col m8n8k32 s32 s4 s4 s32 [satfinite]\n")
          + "wmma mma and|xor popc sync aligned row col m8n8k128 s32 b1 b1 s32\n";

  private Products() {}

  static Product build(Opcode opcode, TensorCores cores) {
    Shape shape = Shape.of(opcode);
    List<String> types = opcode.typeNames();
    Element d = Element.of(types.getFirst());
    Element c = Element.of(types.getLast());
    Element a = types.size() == 2 ? Element.F16 : Element.of(types.get(1));
    Element b = types.size() == 2 ? Element.F16 : Element.of(types.get(2));
    if (a == Element.F16 && shape.k() == 4) {
      return quadPairs(opcode, c, d);
    }
    boolean wmma = opcode.mnemonic().equals("wmma");
    Arithmetic arithmetic;
    if (c != d) {
      arithmetic = throughF32(cores, shape, c, d);
    } else if (wmma && a == Element.TF32) {
      arithmetic = TensorCore.of(cores, shape, a, b, d).withStep(4);
    } else {
      arithmetic = arithmetic(opcode, cores, shape, a, b, d);
    }
    return new Product(
        wmma ? Fragments.wmmaA(a, shape) : Fragments.factor(a, shape.m(), shape.k(), shape.m(), 1),
        wmma ? Fragments.wmmaB(b, shape) : Fragments.factor(b, shape.n(), shape.k(), shape.n(), 1),
        Fragments.accumulator(c, shape.m(), shape.n()),
        Fragments.accumulator(d, shape.m(), shape.n()),
        arithmetic);
  }

  /** That of an {@code mma} whose C and D have one type. */
  static Arithmetic arithmetic(
      Opcode opcode, TensorCores cores, Shape shape, Element a, Element b, Element sum) {
    if (a == Element.F64) {
      return doubles(shape, Rounding.of(opcode));
    }
    if (!a.isFloat()) {
      return integers(opcode, shape, a, b);
    }
    return a.bits() == Byte.SIZE && !cores.multipliesFp8()
        ? throughF16(cores, shape, a, b, sum)
        : TensorCore.of(cores, shape, a, b, sum);
  }

  /** The hardware sums in f32 if either of C and D is f32, and converts the other. */
  private static Arithmetic throughF32(TensorCores cores, Shape shape, Element c, Element d) {
    Arithmetic core = TensorCore.of(cores, shape, Element.F16, Element.F16, Element.F32);
    return (a, b, sums) -> {
      Arrays.setAll(sums, i -> Element.F32.nearest(c.floatValue(sums[i])));
      core.multiply(a, b, sums);
      Arrays.setAll(sums, i -> d.nearest(Element.F32.floatValue(sums[i])));
    };
  }

  /**
   * An H100 widens fp8 to f16. It multiplies the low halves of the registers, then the high halves,
   * and adds C last with an ordinary addition.
   */
  private static Arithmetic throughF16(
      TensorCores cores, Shape shape, Element left, Element right, Element sum) {
    Arithmetic core =
        TensorCore.of(cores, shape, Element.F16, Element.F16, sum).withStep(shape.k() / 2);
    return (a, b, sums) -> {
      long[] products = new long[sums.length];
      core.multiply(widen(a, left, shape.k()), widen(b, right, shape.k()), products);
      Arrays.setAll(sums, i -> sum.nearest(sum.floatValue(products[i]) + sum.floatValue(sums[i])));
    };
  }

  private static long[] widen(long[] elements, Element element, int depth) {
    long[] wide = new long[elements.length];
    for (int i = 0; i < elements.length; i++) {
      int k = i % depth;
      int order = k / 2 % 2 * (depth / 2) + k / 4 * 2 + k % 2;
      wide[i - k + order] = Element.F16.nearest(element.floatValue(elements[i]));
    }
    return wide;
  }

  static Arithmetic integers(Opcode opcode, Shape shape, Element left, Element right) {
    return new IntegerCore(shape, left, right, opcode.has("satfinite"), opcode.has("xor"));
  }

  private static Arithmetic doubles(Shape shape, Rounding mode) {
    return (a, b, sums) -> {
      for (int index = 0; index < sums.length; index++) {
        int i = index / shape.n() * shape.k();
        int j = index % shape.n() * shape.k();
        for (int k = 0; k < shape.k(); k++) {
          sums[index] = DoubleArithmetic.fma(a[i + k], b[j + k], sums[index], mode);
        }
      }
    };
  }

  /** Volta's shape, which an H100 computes with ordinary f32 instructions. */
  private static Product quadPairs(Opcode opcode, Element c, Element d) {
    List<String> layouts = new ArrayList<>(opcode.modifiers());
    layouts.retainAll(List.of("row", "col"));
    Arithmetic arithmetic =
        (a, b, sums) -> {
          for (int index = 0; index < sums.length; index++) {
            int i = index / 8 * 4;
            int j = (index / 64 * 8 + index % 8) * 4;
            float[] terms = new float[4];
            for (int k = 0; k < 4; k++) {
              terms[k] =
                  Float.float16ToFloat((short) a[i + k]) * Float.float16ToFloat((short) b[j + k]);
            }
            float addend = (float) c.floatValue(sums[index]);
            sums[index] =
                d.nearest(
                    d == Element.F16
                        ? addend + (terms[0] + terms[1]) + (terms[2] + terms[3])
                        : 0f + terms[0] + terms[1] + terms[2] + terms[3] + addend);
          }
        };
    return new Product(
        Fragments.quadPairFactor(layouts.getFirst().equals("row")),
        Fragments.quadPairFactor(layouts.getLast().equals("col")),
        Fragments.quadPairAccumulator(c),
        Fragments.quadPairAccumulator(d),
        arithmetic);
  }
}
