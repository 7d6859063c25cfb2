package assay.files;

import static assay.files.Fixtures.assertRefused;
import static assay.files.Fixtures.bits;
import static assay.files.Fixtures.floats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.CheckpointFormat;
import assay.reference.format.DenseFormat;
import assay.reference.format.DenseWeights;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.GgufWeights;
import assay.reference.format.Layout;
import assay.reference.format.LinearQuantized;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.QdqFormat;
import assay.reference.format.QdqWeights;
import assay.reference.format.Quantizers;
import assay.reference.format.SpecialCodes;
import assay.reference.format.Weights;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CaseFileTest {
  private static final Weights STACK =
      Quantizers.mlx(floats(FloatType.F16, 3, 4, 64), MlxFormat.affine(4, 32));

  @TempDir Path folder;

  @Test
  void namesThatOnlyOtherFormatsUseStayExtras() {
    Product product = Product.of(STACK, FloatType.F16);
    Input input = Input.of(STACK, floats(FloatType.F16, 3, 1, 64));
    Path file = file();
    CaseFile.write(
        file,
        product,
        input,
        Map.of("quant_map", floats(FloatType.F32, 2)),
        Map.of("outputs", "mine"));
    try (Model model = Model.open(file)) {
      assertThat(model.extraTensors()).containsOnlyKeys("quant_map");
      assertThat(model.extraMetadata()).isEqualTo(Map.of("outputs", "mine"));
    }
  }

  @Test
  void everyFormatComesBackWhole() {
    for (Format format : Format.all()) {
      Weights weights = weights(format);
      Product product =
          Product.of(weights, FloatType.BF16)
              .withAlpha(0.1f)
              .withBias(floats(FloatType.F32, 3, 1), -3e-9f);
      assertRoundTrip(file(), product, Input.of(weights, floats(FloatType.BF16, 3, weights.k())));
    }
  }

  private static Weights weights(Format format) {
    int n = 3 * format.nStep();
    int k = format.kStep() > 1 ? 2 * format.kStep() : 45;
    Shape shape = format.layout().shape(Shape.SCALAR, n, k);
    Tensor values = floats(FloatType.F16, shape.toArray());
    return switch (format) {
      case DenseFormat dense -> new DenseWeights(values.convert(dense.type()), dense.layout());
      case GgufFormat gguf ->
          new GgufWeights(gguf, shape, bits(DType.U8, Shape.of(gguf.bytes(shape))).data());
      case CheckpointFormat f -> {
        Parts parts = Parts.NONE;
        for (Part part : f.parts(FloatType.F16, n, k)) {
          boolean free = !part.fields().getFirst().role().isShared();
          parts =
              parts.with(
                  part.name(),
                  free ? bits(part.dtype(), part.shape()) : part.allocate(Shape.SCALAR));
        }
        yield f.weights(Shape.SCALAR, n, k, parts);
      }
      case MlxFormat mlx ->
          mlx.mode() == MlxFormat.Mode.NVFP4
              ? Quantizers.mlx(values, mlx, 1.25f).withSpecialCodes(SpecialCodes.OCP)
              : Quantizers.mlx(values, mlx);
      case NBitsFormat f ->
          new NBitsWeights(
              f,
              n,
              k,
              bits(DType.U8, f.codesShape(n, k)),
              bits(DType.F16, f.scalesShape(n, k)),
              f.zeroPoints() == NBitsFormat.ZeroPoints.NONE
                  ? null
                  : bits(
                      f.zeroPoints() == NBitsFormat.ZeroPoints.FLOAT ? DType.F16 : DType.U8,
                      f.zeroPointsShape(n, k)),
              f.indexed()
                  ? Tensor.ofIntegers(
                      DType.I32, Shape.of(k), LongStream.range(0, k).map(i -> i % 2).toArray())
                  : null);
      case QdqFormat f -> {
        int axis = f.layout() == Layout.NK ? 1 : 0;
        Shape scales = LinearQuantized.scalesShape(shape, axis, f.group());
        yield new QdqWeights(
            new LinearQuantized(
                bits(f.codes(), shape),
                bits(DType.F32, scales),
                f.zeroPoints() ? bits(f.codes(), scales) : null,
                axis,
                f.group()),
            f.layout());
      }
    };
  }

  /** Each axis is 0 if only x varies along it, 1 if only the weights do, 2 if both, else 3. */
  @Property(tries = 150, seed = "1")
  void everyBroadcastComesBackWhole(
      @ForAll @Size(max = 4) List<@IntRange(max = 3) Integer> axes,
      @ForAll @IntRange(max = 2) int onlyInX)
      throws IOException {
    long[] w = axes.stream().mapToLong(axis -> axis == 1 || axis == 2 ? 2 : 1).toArray();
    long[] x =
        LongStream.concat(
                LongStream.generate(() -> 3).limit(onlyInX),
                axes.stream().mapToLong(axis -> axis == 0 ? 3 : axis == 2 ? 2 : 1))
            .toArray();
    var weights = new DenseWeights(bits(DType.F16, Shape.of(w).append(3, 2)), Layout.NK);
    Path file = Files.createTempFile("case", "");
    try {
      assertRoundTrip(
          file,
          Product.of(weights, FloatType.F16),
          Input.of(weights, bits(DType.F16, Shape.of(x).append(2, 2))));
    } finally {
      Files.delete(file);
    }
  }

  @Test
  void gathersAndOddShapesComeBackWhole() {
    Product product = Product.of(STACK, FloatType.F16);
    Tensor rhs = Tensor.ofIntegers(DType.I64, Shape.of(2, 2), 2, 0, 1, 1);
    Input gather = Input.gather(STACK, floats(FloatType.F16, 2, 1, 5, 64), null, rhs);
    assertRoundTrip(file(), product, gather);
    assertRoundTrip(file(), product, gather.reshaped(Shape.of(80)));
    assertRoundTrip(file(), product, Input.of(STACK, floats(FloatType.F16, 64)));
    assertRoundTrip(file(), product, Input.of(STACK, floats(FloatType.F16, 2, 64)));
  }

  private static void assertRoundTrip(Path file, Product product, Input input) {
    Tensor y = bits(product.type().dtype(), input.outputShape());
    CaseFile.write(file, product, input, Map.of("y", y, "bound", y), Map.of("seed", "7"));
    try (Model model = Model.open(file)) {
      Entry.Matmul entry = Fixtures.matmul(model);
      Example example = entry.examples().getFirst();
      assertThat(facts(entry.product(), example.input())).isEqualTo(facts(product, input));
      Tensor weights = product.weights().dequantize(FloatType.F32);
      Fixtures.assertSame("W", entry.product().weights().dequantize(FloatType.F32), weights);
      CaseFile.buffers(product)
          .forEach(
              (key, tensor) ->
                  Fixtures.assertSame(key, CaseFile.buffers(entry.product()).get(key), tensor));
      Fixtures.assertSame("x", example.input().x(), input.x());
      Fixtures.assertSame("y", example.outputs().get("y"), y);
      assertThat(model.extraTensors()).containsOnlyKeys("y", "bound");
      assertThat(model.extraMetadata()).isEqualTo(Map.of("seed", "7"));
    }
  }

  private static List<Object> facts(Product product, Input input) {
    return List.of(
        product.signature(),
        product.alpha(),
        product.beta(),
        product.fixedRows(),
        product.weights() instanceof MlxWeights mlx ? mlx.specialCodes() : "",
        input.workload(),
        input.outputShape(),
        IntStream.range(0, input.pairs())
            .mapToObj(p -> input.lhs(p) + "x" + input.rhs(p))
            .toList());
  }

  @Test
  void versionOneIsStillRead() {
    Path sample = Fixtures.resource("samples/case-v1.safetensors");
    assertThat(Fixtures.summary(sample))
        .containsExactly("case-v1: nbits 4-bit g16 zp-packed, f16, 1x3x20, bias, x[y]");
    try (Model model = Model.open(sample)) {
      Entry.Matmul entry = Fixtures.matmul(model);
      assertThat(entry.product().alpha()).isEqualTo(0.5f);
      Fixtures.assertProduct(entry, entry.examples().getFirst(), "y", 1e-6);
    }
  }

  @Test
  void newerVersionsAreRefused() {
    Safetensors.write(file(), Map.of(), Map.of("assay_case_version", "2"));
    assertThatThrownBy(() -> Model.open(file()))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContainingAll(file().toString(), "version 2", "newer Assay");
  }

  @Test
  void mlxCasesFollowMlxsRules() {
    Tensor x = floats(FloatType.BF16, 3, 1, 64);
    assertThat(Fixtures.summary(mlx("quantized_matmul", Map.of("x", x))))
        .containsExactly("case: affine 4-bit g32, f32, 3x4x64, x[]");
    assertRefused(mlx("quantized_matmul", Map.of("x", floats(FloatType.F16, 1, 64))), "rank 3");
    assertRefused(
        mlx("quantized_matmul", Map.of("x", x, "y", floats(FloatType.F16, 4, 3))),
        "y is f16 [4, 3]");
    assertRefused(mlx("quantized_matmul", Map.of("x", x, "g_idx", x)), "takes no tensor 'g_idx'");
    assertRefused(
        mlx(
            "gather_qmm",
            Map.of("x", x, "rhs_indices", Tensor.ofIntegers(DType.U32, Shape.of(1), 3))),
        "rhs_indices[0] is 3");
    assertRefused(mlx("gather_qm", Map.of("x", x)), "did you mean 'gather_qmm'");
    try (Model model = Model.open(mlx("dequantize", Map.of()))) {
      Tensor result =
          ((Entry.Conversion) model.entries().getFirst()).compute().get().get("dequantized");
      Fixtures.assertSame("dequantized", result, STACK.dequantize(FloatType.F16));
    }
  }

  @Test
  void smallIndexArraysCannotAskForAHugeBatch() {
    Tensor indices = Tensor.zeros(DType.U8, Shape.of(30_000));
    Path file =
        mlx(
            "gather_qmm",
            Map.of(
                "x",
                floats(FloatType.F16, 1, 64),
                "lhs_indices",
                indices,
                "rhs_indices",
                indices.reshape(Shape.of(30_000, 1))));
    assertThat(Fixtures.summary(file)).singleElement().asString().contains("unsupported", "limit");
  }

  private Path mlx(String op, Map<String, Tensor> more) {
    var tensors = new HashMap<>(CaseFile.buffers(Product.of(STACK, FloatType.F16)));
    tensors.putAll(more);
    Safetensors.write(file(), tensors, Map.of("op", op, "group_size", "32"));
    return file();
  }

  private Path file() {
    return folder.resolve("case.safetensors");
  }
}
