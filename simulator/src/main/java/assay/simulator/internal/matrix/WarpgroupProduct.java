package assay.simulator.internal.matrix;

import static assay.simulator.internal.matrix.Fragment.LANES;

import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.alu.Syntax;
import assay.simulator.internal.gpu.Architecture.TensorCores;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code wgmma.mma_async} computes. Each of four warps has 16 rows of A and of the sums.
 * Matrices are row-major arrays of their elements' bits, and B is transposed.
 */
public final class WarpgroupProduct {
  public static final int ROWS = 64;
  public static final int ROWS_OF_WARP = 16;
  public static final int FACTOR_REGISTERS = 4;

  /** {@code N} stands for a multiple of 8 up to 256, or for integers above 32 one of 16. */
  public static final String SYNTAX =
      """
      wgmma mma_async sync aligned m64nNk16 f16|f32 f16 f16
      wgmma mma_async sync aligned m64nNk16 f32 bf16 bf16
      wgmma mma_async sync aligned m64nNk8 f32 tf32 tf32
      wgmma mma_async sync aligned m64nNk32 f16|f32 e4m3|e5m2 e4m3|e5m2
      wgmma mma_async sync aligned m64nNk32 [satfinite] s32 u8|s8 u8|s8
      wgmma mma_async sync aligned m64nNk256 s32 b1 b1 and popc
      wgmma mma_async sp sync aligned m64nNk32 f16|f32 f16 f16
      wgmma mma_async sp sync aligned m64nNk32 f32 bf16 bf16
      wgmma mma_async sp sync aligned m64nNk16 f32 tf32 tf32
      wgmma mma_async sp sync aligned m64nNk64 f16|f32 e4m3|e5m2 e4m3|e5m2
      wgmma mma_async sp sync aligned m64nNk64 [satfinite] s32 u8|s8 u8|s8
      """;

  private static final Pattern WIDTH = Pattern.compile("(?<=\\.m64n)[1-9]\\d{0,2}(?=k)");
  private static final int WIDEST = 256;

  private final Shape shape;
  private final Fragment factor;
  private final Element right;
  private final Fragment sums;
  private final @Nullable Sparsity sparsity;
  private final Arithmetic arithmetic;

  private WarpgroupProduct(Opcode opcode, TensorCores cores) {
    shape = Shape.of(opcode);
    List<Element> types = opcode.typeNames().stream().map(Element::of).toList();
    Element left = types.get(1);
    right = types.get(2);
    sparsity = opcode.has("sp") ? new Sparsity(left, shape.k()) : null;
    Shape unit = sparsity == null ? shape : new Shape(1, shape.n(), shape.k() / 2);
    factor = Fragments.factor(left, ROWS_OF_WARP, unit.k(), ROWS_OF_WARP, 1);
    sums = Fragments.accumulator(types.getFirst(), ROWS_OF_WARP, shape.n(), false);
    arithmetic =
        left.isFloat()
            ? TensorCore.of(cores, unit, left, right, sums.element())
            : Products.integers(opcode, unit, left, right);
  }

  /** The form of an opcode with all of its modifiers, or null if there is none. */
  public static @Nullable WarpgroupProduct find(String opcode, TensorCores cores) {
    Matcher width = WIDTH.matcher(opcode);
    int columns = width.find() ? Integer.parseInt(width.group()) : 1;
    int grain = opcode.contains(".s32") && columns > 32 ? 16 : 8;
    return columns % grain == 0
            && columns <= WIDEST
            && Syntax.admits(SYNTAX, Opcode.parse(width.replaceFirst("N")))
        ? new WarpgroupProduct(Opcode.parse(opcode), cores)
        : null;
  }

  public int columns() {
    return shape.n();
  }

  /** The elements of a row of A that are stored. */
  public int depthOfA() {
    return factor.columns();
  }

  public int depthOfB() {
    return shape.k();
  }

  public int factorBits() {
    return right.bits();
  }

  public int sumRegisters() {
    return sums.registers();
  }

  /** Whether the factors can be negated. */
  public boolean isFloat() {
    return right.isFloat();
  }

  /** How many sets of lanes could hold the metadata; 0 if A is dense. */
  public int selectors() {
    return sparsity == null ? 0 : sparsity.selectors();
  }

  /** Products that agree in this may follow each other in one accumulator without a wait. */
  public String accumulator() {
    return shape.n() + " " + sums.element();
  }

  /** A faster way for defined operands, if there is one. Its tables are those of the first warp. */
  public @Nullable TiledProduct tiled() {
    return sparsity == null
        ? TiledProduct.of(arithmetic, ROWS, factor, shape.n(), null, sums)
        : null;
  }

  /** One warp's rows of A, from its registers. */
  public long[] readFactor(long[] registers) {
    return factor.read(registers, 0);
  }

  public long[] readSums(long[] registers) {
    return sums.read(registers, 0);
  }

  /** The registers of a warp, from all 64 rows of sums. */
  public long[] writeSums(long[] all, int warp) {
    int size = ROWS_OF_WARP * shape.n();
    long[] registers = new long[sums.registers() * LANES];
    sums.write(Arrays.copyOfRange(all, warp * size, (warp + 1) * size), registers);
    return registers;
  }

  public void negate(long[] factors) {
    Arrays.setAll(factors, i -> factors[i] ^ 1L << (factorBits() - 1));
  }

  /** What is wrong with one warp's metadata for its rows of A, or null. */
  public @Nullable String fault(long[] metadata, int selector, long[] rows) {
    return Objects.requireNonNull(sparsity).fault(metadata, 0, selector, rows, false);
  }

  /** A bit for each of one warp's rows in whose metadata a mask has a bit set. */
  public int markedRows(long[] masks, int selector) {
    return Objects.requireNonNull(sparsity).markedRows(masks, 0, selector);
  }

  /** Adds the product to {@code all}. A sparse one has a word of metadata for each of 128 lanes. */
  public void multiply(long[] a, long[] b, long[] all, long[] metadata, int selector) {
    if (sparsity == null) {
      arithmetic.multiply(a, b, all);
      return;
    }
    int[] columns =
        IntStream.range(0, ROWS / ROWS_OF_WARP)
            .flatMap(warp -> Arrays.stream(sparsity.columns(metadata, warp * LANES, selector)))
            .toArray();
    sparsity.multiply(arithmetic, a, columns, b, all);
  }
}
