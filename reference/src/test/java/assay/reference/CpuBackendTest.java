package assay.reference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import java.lang.foreign.Arena;
import org.junit.jupiter.api.Test;

class CpuBackendTest {
  private static final BackendOptions FOUR_THREADS = BackendOptions.defaults().withThreads(4);

  private static Tensor floats(Shape shape, float... values) {
    return Tensor.ofFloats(FloatType.F16, shape, values);
  }

  private static float[] multiply(Product product, Tensor x) {
    try (PreparedProduct prepared = new CpuBackend(FOUR_THREADS).prepare(product)) {
      return prepared.multiply(x).toFloats();
    }
  }

  @Test
  void gemmAppliesAlphaAndABiasForEachRow() {
    Product product =
        Product.of(
                new DenseWeights(floats(Shape.of(2, 3), 1, 2, 3, 4, 5, 6), Layout.KN),
                FloatType.F16)
            .withAlpha(2)
            .withBias(floats(Shape.of(2, 1), 10, 20), 0.5f);
    assertThat(multiply(product, floats(Shape.of(2, 2), 1, 1, 0, -1)))
        .containsExactly(15, 19, 23, 2, 0, -2);
  }

  @Test
  void sumsAreWiderThanTheActivations() {
    var weights =
        new DenseWeights(floats(Shape.of(2, 3), 2048, 1, 1, 60000, 60000, -60000), Layout.NK);
    assertThat(multiply(Product.of(weights, FloatType.F16), floats(Shape.of(3), 1, 1, 1)))
        .containsExactly(2050, 60000);
  }

  @Test
  void zeroPointRowsAndRaggedBlocksArePadded() {
    var format = new NBitsFormat(4, 16, NBitsFormat.ZeroPoints.PACKED);
    Tensor codes = Tensor.zeros(DType.U8, format.codesShape(2, 3));
    codes.data().fill((byte) 0x55);
    Tensor zeroPoints = Tensor.ofIntegers(DType.U8, Shape.of(2), 0xf1, 0xf5);
    var weights =
        new NBitsWeights(format, 2, 3, codes, floats(Shape.of(2), 0.5f, 1), zeroPoints, null);
    assertThat(multiply(Product.of(weights, FloatType.F16), floats(Shape.of(3), 1, 2, 4)))
        .containsExactly(14, 0);
  }

  @Test
  void memoryThatIsConfinedToTheCallerStillWorksWithThreads() {
    try (Arena arena = Arena.ofConfined()) {
      var values = new Tensor(DType.F16, Shape.of(4096, 2048), arena.allocate(4096 * 2048 * 2));
      values.setDouble(values.count() - 1, 3);
      float[] x = new float[2048];
      x[2047] = 2;
      float[] y =
          multiply(
              Product.of(new DenseWeights(values, Layout.NK), FloatType.F16),
              floats(Shape.of(2048), x));
      assertThat(y).endsWith(0, 6);
    }
  }

  @Test
  void int8ActivationsAreAskedForAndDeclared() {
    var format = new NBitsFormat(4, 16, NBitsFormat.ZeroPoints.PACKED);
    Tensor codes = Tensor.zeros(DType.U8, format.codesShape(1, 2));
    codes.data().fill((byte) 0x11);
    Tensor zeroPoints = Tensor.zeros(DType.U8, Shape.of(1));
    var weights = new NBitsWeights(format, 1, 2, codes, floats(Shape.of(1), 1), zeroPoints, null);
    Product product = Product.of(weights, FloatType.F16);
    Tensor x = floats(Shape.of(2), 254, 2.5f);
    Input input = Input.of(weights, x);
    assertThat(multiply(product, x)).containsExactly(256.5f);
    Backend backend = Backends.open("cpu", FOUR_THREADS.with(CpuBackend.ACTIVATIONS, "int8"));
    try (PreparedProduct prepared = backend.prepare(product)) {
      assertThat(prepared.multiply(input).toFloats()).containsExactly(256);
      assertThat(prepared.plan(input.workload()).contract().toFields())
          .containsEntry("activations", "int8")
          .containsEntry("activation_group", "32");
    }
    var dense = new DenseWeights(floats(Shape.of(1, 2), 1, 1), Layout.NK);
    try (PreparedProduct prepared = backend.prepare(Product.of(dense, FloatType.F16))) {
      assertThat(prepared.plan(input.workload()).contract().activations())
          .isEqualTo(ActivationPrecision.EXACT);
    }
    assertThatThrownBy(() -> new CpuBackend(FOUR_THREADS.with(CpuBackend.ACTIVATIONS, "f16")))
        .hasMessageContaining("must be exact or int8");
  }

  @Test
  void isFoundByName() {
    assertThat(Backends.open("cpu", FOUR_THREADS).description()).startsWith("Vector API");
    assertThatThrownBy(() -> Backends.open("tpu", FOUR_THREADS))
        .hasMessage("unknown backend 'tpu': choose from cpu");
  }
}
