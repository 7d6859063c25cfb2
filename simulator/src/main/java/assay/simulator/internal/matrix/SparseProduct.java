package assay.simulator.internal.matrix;

import static assay.simulator.internal.matrix.Fragment.LANES;

import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.gpu.Architecture.TensorCores;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code mma.sp}. Its fourth source is the metadata.
 *
 * @param dense the fragments, of which A has half the depth, and the arithmetic of one row
 */
record SparseProduct(Product dense, Sparsity sparsity, boolean ordered, int selector)
    implements MatrixForm.Sparse {
  private static final String MMA = "mma sp|sp::ordered_metadata sync aligned ";
  static final String SYNTAX =
      (MMA + "m16n8k16|m16n8k32 row col f16 f16 f16 f16\n")
          + (MMA + "m16n8k16|m16n8k32 row col f32 f16 f16 f32\n")
          + (MMA + "m16n8k16|m16n8k32 row col f32 bf16 bf16 f32\n")
          + (MMA + "m16n8k8|m16n8k16 row col f32 tf32 tf32 f32\n")
          + (MMA + "m16n8k64 row col f32 e4m3|e5m2 e4m3|e5m2 f32\n")
          + (MMA + "m16n8k32|m16n8k64 row col [satfinite] s32 u8|s8 u8|s8 s32\n")
          + (MMA + "m16n8k64|m16n8k128 row col [satfinite] s32 u4|s4 u4|s4 s32\n");

  static SparseProduct build(Opcode opcode, TensorCores cores) {
    Shape shape = Shape.of(opcode);
    List<Element> types = opcode.typeNames().stream().map(Element::of).toList();
    Element a = types.get(1);
    Element b = types.get(2);
    Fragment sums = Fragments.accumulator(types.getFirst(), shape.m(), shape.n());
    var row = new Shape(1, shape.n(), shape.k() / 2);
    var dense =
        new Product(
            Fragments.factor(a, shape.m(), row.k(), shape.m(), 1),
            Fragments.factor(b, shape.n(), shape.k(), shape.n(), 1),
            sums,
            sums,
            Products.arithmetic(opcode, cores, row, a, b, sums.element()));
    return new SparseProduct(dense, new Sparsity(a, shape.k()), !opcode.has("sp"), 0);
  }

  @Override
  public int selectors() {
    return sparsity.selectors();
  }

  @Override
  public MatrixForm.Sparse select(int chosen) {
    return new SparseProduct(dense, sparsity, ordered, chosen);
  }

  @Override
  public int registerBits() {
    return Integer.SIZE;
  }

  @Override
  public int resultRegisters() {
    return dense.resultRegisters();
  }

  @Override
  public List<Integer> sourceRegisters() {
    return List.of(dense.a().registers(), dense.b().registers(), dense.c().registers(), 1);
  }

  @Override
  public @Nullable String fault(long[] sources) {
    return sparsity.fault(
        sources, startOfMetadata(), selector, dense.a().read(sources, 0), ordered);
  }

  @Override
  public void execute(long[] sources, long[] results) {
    long[] sums = dense.c().read(sources, dense.startOfC());
    sparsity.multiply(
        dense.arithmetic(),
        dense.a().read(sources, 0),
        sparsity.columns(sources, startOfMetadata(), selector),
        dense.b().read(sources, dense.startOfB()),
        sums);
    dense.d().write(sums, results);
  }

  @Override
  public void propagateUndefined(long[] sources, long[] results) {
    dense.propagateUndefined(sources, results);
    int rows = sparsity.markedRows(sources, startOfMetadata(), selector);
    long[] undefined = dense.d().read(results, 0);
    for (int i = 0; i < undefined.length; i++) {
      undefined[i] |= -((rows >> (i / dense.d().columns())) & 1L);
    }
    dense.d().write(undefined, results);
  }

  private int startOfMetadata() {
    return dense.startOfC() + dense.c().registers() * LANES;
  }
}
