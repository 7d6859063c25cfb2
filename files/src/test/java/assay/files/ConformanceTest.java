package assay.files;

import static assay.files.Fixtures.assertSame;
import static assay.files.Fixtures.conformance;
import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Tensor;
import assay.reference.format.GgufWeights;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.Quantizers;
import assay.reference.format.Weights;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The readers, and the formats behind them, against what the formats' own libraries wrote. */
class ConformanceTest {
  @Test
  void onnxCasesGiveTheirStoredOutputs() throws IOException {
    List<Map<String, String>> rows = Fixtures.csv(conformance("onnx/manifest.csv"));
    rows = rows.stream().filter(row -> !row.get("name").startsWith("decoder")).toList();
    assertThat(rows).hasSizeGreaterThan(40);
    for (Map<String, String> row : rows) {
      try (Model model = Model.open(conformance("onnx/" + row.get("name")))) {
        Entry.Matmul entry = Fixtures.matmul(model);
        Example example = entry.examples().getFirst();
        assertThat(model.isCase()).isTrue();
        assertThat(entry.product().type()).isEqualTo(FloatType.parse(row.get("dtype")));
        assertThat(List.of(example.input().rows(), entry.product().k(), entry.product().n()))
            .isEqualTo(Stream.of("M", "K", "N").map(row::get).map(Integer::valueOf).toList());
        Fixtures.assertProduct(entry, example, "y", Double.parseDouble(row.get("slack")));
      }
    }
  }

  @Test
  void decoderListsEveryProduct() throws IOException {
    List<Map<String, String>> rows =
        Fixtures.csv(conformance("onnx/decoder_fp16_h256/matmuls.csv"));
    try (Model model = Model.open(conformance("onnx/decoder_fp16_h256"))) {
      assertThat(model.isCase()).isFalse();
      var byName = model.entries().stream().collect(Collectors.toMap(Entry::name, entry -> entry));
      assertThat(byName).hasSameSizeAs(rows);
      for (Map<String, String> row : rows) {
        Entry entry = byName.get(row.get("node"));
        if (row.get("weight").equals("computed")) {
          assertThat(entry).isInstanceOf(Entry.Skipped.class);
          continue;
        }
        Product product = ((Entry.Matmul) entry).product();
        String format =
            product.weights().format() instanceof NBitsFormat f
                ? f.bits() + " " + f.group() + " " + f.zeroPoints()
                : "  ";
        assertThat(
                product.k()
                    + " "
                    + product.n()
                    + " "
                    + format
                    + " "
                    + (product.bias() == null ? 0 : 1))
            .isEqualTo(
                Stream.of("K", "N", "bits", "block", "zero_point", "bias")
                    .map(row::get)
                    .collect(Collectors.joining(" ")));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"mm, 16, 4, PACKED", "mm2, 33, 2, NONE", "vm, 20, 3, PACKED", "bmm, 8, 2, NONE"})
  void modelsWithNoValuesAreOnlyValidated(String name, int k, int n, NBitsFormat.ZeroPoints zeros) {
    try (Model model =
        Model.open(conformance("public/onnx/migraphx/valid/matmulnbits_" + name + "_test.onnx"))) {
      assertThat(((Entry.Skipped) model.entries().getFirst()).signature())
          .isEqualTo(new Signature(new NBitsFormat(4, 16, zeros), FloatType.F32, 1, n, k));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"1d_3d", "2d", "3d", "4d_1d"})
  void weightsComeFromTestData(String name) {
    try (Model model = Model.open(conformance("public/onnx/onnx-node/test_matmul_" + name))) {
      Entry.Matmul entry = Fixtures.matmul(model);
      Fixtures.assertProduct(entry, entry.examples().getFirst(), "y", 1e-6);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "public/onnx/onnx-node/test_dequantizelinear_blocked",
        "public/onnx/onnx-node/test_dequantizelinear_int4",
        "public/onnx/onnx-node/test_dequantizelinear_uint4",
        "mlx/extras/nvfp4-global-scale.safetensors"
      })
  void conversionsMatchBitForBit(String path) {
    try (Model model = Model.open(conformance(path))) {
      var conversion = (Entry.Conversion) model.entries().getFirst();
      Map<String, Tensor> results = conversion.compute().get();
      assertThat(results.keySet()).containsExactlyElementsOf(conversion.stored().keySet());
      results.forEach((key, result) -> assertSame(key, result, conversion.stored().get(key)));
    }
  }

  @Test
  void mlxCasesQuantizeAndDequantizeBitForBit() throws IOException {
    List<Map<String, String>> rows = Fixtures.csv(conformance("mlx/manifest.csv"));
    assertThat(rows).hasSize(63);
    for (Map<String, String> row : rows) {
      try (Model model = Model.open(conformance("mlx/" + row.get("file")))) {
        Entry.Matmul entry = Fixtures.matmul(model);
        var stored = (MlxWeights) entry.product().weights();
        Tensor w = model.extraTensors().get("w");
        MlxWeights ours = Quantizers.mlx(w, stored.format());
        assertSame(entry.name() + " weight", ours.codes(), stored.codes());
        assertSame(entry.name() + " scales", ours.scales(), stored.scales());
        if (stored.biases() != null) {
          assertSame(entry.name() + " biases", ours.biases(), stored.biases());
        }
        assertSame(
            entry.name(),
            stored.dequantize(w.floatType()),
            model.extraTensors().get("dequantized"));
        Example example = entry.examples().getFirst();
        assertThat(example.outputs()).containsOnlyKeys("y", "y_f32");
        assertThat(example.input().workload().gathered())
            .isEqualTo(row.get("op").equals("gather_qmm"));
        Fixtures.assertProduct(widened(entry), example, "y_f32", 1e-5);
      }
    }
  }

  /** With fp32 scales, dequantizing does not round to 16 bits. */
  private static Entry.Matmul widened(Entry.Matmul entry) {
    var mlx = (MlxWeights) entry.product().weights();
    if (mlx.biases() == null) {
      return entry;
    }
    var wide =
        new MlxWeights(
            mlx.format(),
            mlx.codes(),
            mlx.scales().convert(FloatType.F32),
            mlx.biases().convert(FloatType.F32));
    return new Entry.Matmul(entry.name(), Product.of(wide, entry.product().type()), List.of());
  }

  @Test
  void modelFolderGetsTheFormatsThatMlxLmAssigns() {
    try (Model model = Model.open(conformance("mlx/tiny-model"));
        Safetensors expected =
            Safetensors.open(conformance("mlx/tiny-model/expected.safetensors"))) {
      var formats = new HashMap<String, String>();
      for (Entry entry : model.entries()) {
        Product product = ((Entry.Matmul) entry).product();
        assertThat(product.type()).isEqualTo(FloatType.BF16);
        if (product.weights() instanceof MlxWeights mlx) {
          formats.put(
              entry.name(),
              mlx.format().id() + "," + mlx.format().bits() + "," + mlx.format().group());
          Tensor dequantized = expected.tensor(entry.name() + ".dequantized");
          assertSame(entry.name(), mlx.dequantize(dequantized.floatType()), dequantized);
        }
      }
      assertThat(formats).isEqualTo(expected.metadata());
      assertThat(model.entries())
          .extracting(Entry::name)
          .contains("model.layers.0.self_attn.o_proj");
    }
  }

  @Test
  void everyGgufTypeDecodesAsGgmlDoes() {
    try (Model model = Model.open(conformance("gguf-types/types.gguf"));
        Safetensors expected = Safetensors.open(conformance("gguf-types/expected.safetensors"))) {
      assertThat(model.entries())
          .extracting(Entry::name)
          .containsExactlyInAnyOrderElementsOf(expected.tensors().keySet());
      for (Entry entry : model.entries()) {
        Weights weights = ((Entry.Matmul) entry).product().weights();
        assertSame(entry.name(), weights.dequantize(FloatType.F32), expected.tensor(entry.name()));
      }
    }
  }

  @Test
  void ggufDecodesAndEncodesAsGgmlDoes() throws IOException {
    try (Model model = Model.open(conformance("gguf/blocks.gguf"));
        Safetensors expected = Safetensors.open(conformance("gguf/expected.safetensors"))) {
      assertThat(model.entries())
          .extracting(Entry::name)
          .isEqualTo(
              Fixtures.csv(conformance("gguf/manifest.csv")).stream()
                  .filter(row -> row.get("row_major_shape").contains("x"))
                  .map(row -> row.get("tensor"))
                  .toList());
      for (Entry entry : model.entries()) {
        Weights weights = ((Entry.Matmul) entry).product().weights();
        assertSame(entry.name(), weights.dequantize(FloatType.F32), expected.tensor(entry.name()));
        if (entry.name().matches("q[48]_0.weight")) {
          var stored = (GgufWeights) weights;
          GgufWeights ours =
              Quantizers.gguf(expected.tensor(entry.name() + ".source"), stored.format());
          assertThat(ours.blocks().mismatch(stored.blocks())).as(entry.name()).isEqualTo(-1);
        }
      }
    }
  }

  @Test
  void trainedModelsAreRead() {
    List<String> layer = Fixtures.summary(conformance("trained/encoder-layer.onnx"));
    assertThat(layer)
        .hasSize(8)
        .filteredOn(line -> line.contains("nbits 4-bit g32 zp-packed, f32"))
        .hasSize(6);
    assertThat(layer).filteredOn(line -> line.contains("skipped")).hasSize(2);
    try (Model onnx = Model.open(conformance("trained/down-projection"));
        Model mlx = Model.open(conformance("trained/down-projection-affine4.safetensors"))) {
      Fixtures.assertProduct(
          Fixtures.matmul(onnx), Fixtures.matmul(onnx).examples().getFirst(), "y", 1e-6);
      Fixtures.assertProduct(
          widened(Fixtures.matmul(mlx)), Fixtures.matmul(mlx).examples().getFirst(), "y_f32", 1e-5);
    }
  }
}
