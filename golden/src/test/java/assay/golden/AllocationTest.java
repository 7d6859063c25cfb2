package assay.golden;

import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.BackendOptions;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.BnbFormat;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.Stream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A kernel whose vectors the JIT boxes still gives the right bits, but allocates megabytes. */
class AllocationTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final int NEXT_TO_NOTHING = 256;

  /** Far more than the JIT needs; a sound kernel leaves the loop as soon as it is compiled. */
  private static final int MOST_CALLS = 100_000;

  /** Another library's vectors leave the JIT unable to guess the class of Assay's. */
  @BeforeAll
  static void useVectorsOfEveryWidth() {
    float[] values = new float[FloatVector.SPECIES_512.length()];
    var widths = List.of(FloatVector.SPECIES_128, FloatVector.SPECIES_256, FloatVector.SPECIES_512);
    for (int i = 0; i < 60_000; i++) {
      FloatVector some = FloatVector.fromArray(widths.get(i % widths.size()), values, 0);
      IntVector bits = some.reinterpretAsInts();
      FloatVector other =
          bits.and(bits).lanewise(LSHL, 3).lanewise(ASHR, bits).reinterpretAsFloats();
      some.fma(some, other).add(some).sub(some).mul(2).intoArray(values, 0);
    }
  }

  static Stream<Arguments> kernels() {
    return Stream.of(
            new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED),
            MlxFormat.affine(8, 64),
            new MlxFormat(MlxFormat.Mode.AFFINE, 4, 32, Layout.KN),
            new BnbFormat(BnbFormat.Type.NF4, 64, false),
            MlxFormat.of(MlxFormat.Mode.MXFP8),
            new DenseFormat(FloatType.F16, Layout.KN),
            new DenseFormat(FloatType.BF16, Layout.NK),
            new DenseFormat(FloatType.F32, Layout.NK))
        .flatMap(format -> Stream.of(Arguments.of(format, 1), Arguments.of(format, 5)));
  }

  @ParameterizedTest
  @MethodSource("kernels")
  void aWarmCallAllocatesNextToNothing(Format format, int rows) {
    assertAllocatesNextToNothing(new CpuBackend(), format, rows);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void norDoesOneWithInt8Activations(int rows) {
    var backend = new CpuBackend(BackendOptions.defaults().with(CpuBackend.ACTIVATIONS, "int8"));
    assertAllocatesNextToNothing(backend, MlxFormat.affine(4, 64), rows);
  }

  private static void assertAllocatesNextToNothing(CpuBackend backend, Format format, int rows) {
    var samples = new Samples(1);
    Product product = Product.of(samples.weights(format, FloatType.F16, 64, 512), FloatType.F16);
    Input input =
        Input.of(product.weights(), samples.gaussian(FloatType.F16, Shape.of(rows, 512), 1));
    try (PreparedProduct prepared = backend.prepare(product)) {
      Tensor y = prepared.multiply(input);
      long bytes = Long.MAX_VALUE;
      for (int call = 0; call < MOST_CALLS && bytes > NEXT_TO_NOTHING; call++) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        prepared.multiply(input, y);
        bytes = THREADS.getCurrentThreadAllocatedBytes() - before;
      }
      assertThat(bytes).isLessThanOrEqualTo(NEXT_TO_NOTHING);
    }
  }
}
