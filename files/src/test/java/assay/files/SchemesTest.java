package assay.files;

import static assay.files.Fixtures.assertRefused;
import static assay.files.Fixtures.bits;
import static assay.files.Fixtures.floats;
import static assay.files.Fixtures.summary;
import static org.assertj.core.api.Assertions.assertThat;

import assay.files.internal.npy.Npy;
import assay.reference.BackendOptions;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Quantized checkpoints, against products with the weights that their own libraries decode. */
class SchemesTest {
  private static final String GPTQ = "'quant_method': 'gptq', 'bits': 4, 'group_size': 32";

  private final Map<String, Tensor> tensors = new HashMap<>();

  @TempDir Path folder;

  static List<Path> fixtures() throws IOException {
    return foldersIn(Fixtures.resource("checkpoints"));
  }

  private static List<Path> foldersIn(Path parent) throws IOException {
    try (Stream<Path> all = Files.list(parent)) {
      return all.filter(Files::isDirectory).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void givesItsLibrarysProduct(Path checkpoint) throws IOException {
    try (Model model = Model.open(checkpoint)) {
      Entry.Matmul entry = Fixtures.matmul(model);
      Input input = Input.of(entry.product().weights(), npy(checkpoint.resolve("x.npy")));
      var example =
          new Example(input, Map.of("y", npy(checkpoint.resolve("y.npy")).convert(FloatType.F32)));
      Fixtures.assertProduct(entry, example, "y", 0x1p-23);
    }
  }

  @Test
  void soDoesEveryConformanceCheckpoint() throws IOException {
    List<Path> all = foldersIn(Fixtures.conformance("checkpoints"));
    assertThat(all).hasSizeGreaterThan(9);
    for (Path checkpoint : all) {
      givesItsLibrarysProduct(checkpoint);
    }
  }

  private static Tensor npy(Path file) throws IOException {
    return Npy.parse(MemorySegment.ofArray(Files.readAllBytes(file)));
  }

  @ParameterizedTest
  @CsvSource({"gptq, -16", "gptq_v2, -15"})
  void onlyTheFirstVersionAddsOneToAZeroPoint(String version, float weight) throws IOException {
    gptqModule("q", 4, 1);
    tensors.put("q.qweight", Tensor.zeros(DType.I32, Shape.of(8, 32)));
    tensors.get("q.qzeros").data().fill((byte) -1);
    tensors.put("q.scales", ones(1, 32));
    Path model = save("'quant_method': 'gptq', 'bits': 4, 'checkpoint_format': '" + version + "'");
    try (Model opened = Model.open(model)) {
      Product product = Fixtures.matmul(opened).product();
      for (var backend : List.of(new CpuBackend(), CpuBackend.scalar(BackendOptions.defaults()))) {
        try (PreparedProduct prepared = backend.prepare(product)) {
          Tensor y = Tensor.zeros(DType.F16, Shape.of(1, 32));
          prepared.multiply(Input.of(product.weights(), ones(1, 64)), y);
          assertThat(y.toFloats()).containsOnly(64 * weight);
        }
      }
    }
  }

  @Test
  void eachModuleGetsTheSettingsThatFitIt() throws IOException {
    gptqModule("a", 4, 2);
    gptqModule("b", 8, 1);
    assertThat(
            summary(save(GPTQ + ", 'dynamic': {'+:b': {'bits': 8, 'group_size': -1}, '-:c': {}}")))
        .containsExactly("a: gptq 4-bit g32, f16, 1x32x64", "b: gptq 8-bit gK, f16, 1x32x64");
    assertRefused(save(GPTQ), "b: as gptq 4-bit g32", "scales has shape [1, 32]");
  }

  @Test
  void settingsMayLieInAFileOfTheirOwn() throws IOException {
    gptqModule("a", 3, 2);
    save("");
    Files.writeString(
        folder.resolve("quantize_config.json"),
        "{\"bits\": 3, \"group_size\": 32, \"desc_act\": false, \"checkpoint_format\": \"gptq_v2\"}");
    assertThat(summary(folder)).containsExactly("a: gptq 3-bit g32 v2, f16, 1x32x64");
    assertThat(summary(save("'quant_method': 'gptq', 'checkpoint_format': 'gptq'")).getFirst())
        .contains("unsupported", "several formats");
  }

  @Test
  void actOrderNeedsItsIndex() throws IOException {
    gptqModule("a", 4, 2);
    assertRefused(save(GPTQ + ", 'desc_act': true"), "'a.g_idx' is missing");
    tensors.put("a.g_idx", bits(DType.I32, Shape.of(64)));
    assertRefused(save(GPTQ), "g_idx[0]", "out of range");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          gptq-3bit      | "checkpoint_format": "gptq" | "checkpoint_format": "marlin"  | marlin
          gptq-3bit      | "checkpoint_format": "gptq" | "format": "bitblas"            | bitblas
          gptq-3bit      | "sym": false                | "format": "gptq_v2"            | several formats
          gptq-3bit      | "sym": false                | "is_marlin_format": true       | marlin
          gptq-3bit      | "bits": 3                   | "bits": 5                      | 5 bits
          gptq-3bit      | "quant_method": "gptq"      | "quant_method": "qqq"          | qqq
          awq            | "gemm"                      | "GEMV"                         | gemv
          awq            | "gemm"                      | "gemv_fast"                    | gemv_fast
          awq            | "version": "gemm"           | "backend": "llm-awq"           | llm-awq
          ct-int4        | "pack-quantized"            | "marlin-24"                    | marlin-24
          ct-int4        | "num_bits": 4               | "num_bits": 3                  | 3 bits
          ct-int4        | "ignore"                    | "transform_config": {"a": {}}, "b" | transform
          ct-nvfp4       | "nvfp4-pack-quantized"      | "mxfp4-pack-quantized"         | mxfp4
          ct-fp8-channel | "channel"                   | "attn_head"                    | attn_head
          ct-fp8-channel | "compressed-tensors"        | "modelopt"                     | modelopt
          """)
  void variantsThatAreNotReadAreNamed(String name, String from, String to, String named)
      throws IOException {
    assertThat(summary(edited(name, from, to)))
        .singleElement()
        .asString()
        .contains("unsupported", named);
  }

  @ParameterizedTest
  @CsvSource({
    "F8_E5M2, F32, 4, F8_E5M2",
    "F8_E4M3FNUZ, F32, 4, FNUZ",
    "F8_E4M3, F8_E8M0, 1, F8_E8M0 scales",
    "F8_E4M3, U8, 1, U8 scales"
  })
  void otherSmallFloatsAreNamed(String codes, String scales, int bytes, String named)
      throws IOException {
    save("'quant_method': 'fp8'");
    Fixtures.safetensors(
        folder.resolve("model.safetensors"),
        "{'q.weight': {'dtype': '%s', 'shape': [2, 2], 'data_offsets': [0, 4]},".formatted(codes)
            + "'q.weight_scale': {'dtype': '%s', 'shape': [], 'data_offsets': [4, %s]}}"
                .formatted(scales, 4 + bytes),
        4 + bytes);
    assertThat(summary(folder)).singleElement().asString().contains("unsupported", named);
  }

  @Test
  void floatsThatAreNotTheWeightsAreNotTakenForThem() throws IOException {
    tensors.put("a.compressed", floats(FloatType.F16, 8, 16));
    tensors.put("a.bitmask", bits(DType.U8, Shape.of(8, 4)));
    tensors.put("b.weight", bits(DType.I8, Shape.of(8, 16)));
    tensors.put("b.SCB", floats(FloatType.F32, 8));
    assertThat(summary(save("'quant_method': 'compressed-tensors'")))
        .satisfiesExactly(
            entry -> assertThat(entry).contains("unsupported", "sparse"),
            entry -> assertThat(entry).contains("unsupported", "sparse"),
            entry -> assertThat(entry).contains("unsupported", "8-bit weights of bitsandbytes"));
  }

  @Test
  void quantizedActivationsAreKnown() throws IOException {
    Path dynamic =
        edited("ct-fp8-channel", "\"input_activations\": null", "\"input_activations\": {}");
    for (Path path : List.of(dynamic, Fixtures.resource("checkpoints/fp8-block"))) {
      try (Model model = Model.open(path)) {
        assertThat(Fixtures.matmul(model).quantizesX()).isPresent();
      }
    }
    try (Model model = Model.open(Fixtures.resource("checkpoints/ct-fp8-channel"))) {
      assertThat(Fixtures.matmul(model).quantizesX()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "dynamic"                        | e4m3 128 f32
          "dynamic", "scale_fmt": "ue8m0"  | e4m3 128 e8m0
          "static"                         | none
          """)
  void blockScaledFp8ChoosesTheContract(String scheme, String expected) throws IOException {
    assertThat(quantizer(edited("fp8-block", "\"dynamic\"", scheme))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "dynamic": true, "strategy": "token", "type": "float"  | e4m3 K f32
          "dynamic": true, "strategy": "group", "group_size": 32 | int8 32 f32
          "dynamic": true, "strategy": "token", "symmetric": false | none
          "dynamic": true, "strategy": "token", "num_bits": 4    | none
          "dynamic": true, "strategy": "tensor"                  | none
          "dynamic": false, "strategy": "token"                  | none
          """)
  void soDoInputActivations(String settings, String expected) throws IOException {
    String key = "\"input_activations\": ";
    assertThat(quantizer(edited("ct-fp8-channel", key + "null", key + "{" + settings + "}")))
        .isEqualTo(expected);
  }

  private static String quantizer(Path checkpoint) {
    try (Model model = Model.open(checkpoint)) {
      return Fixtures.matmul(model)
          .quantizesX()
          .orElseThrow()
          .contract()
          .map(Contract::toFields)
          .map(
              keys ->
                  String.join(
                      " ",
                      keys.get("activations"),
                      keys.get("activation_group"),
                      keys.get("activation_scales")))
          .orElse("none");
    }
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '`',
      value = {"weight_scale, 'quant_method': 'quark'", "weight_scale_inv,"})
  void floatsWithAScaleAreNotTakenForDenseWeights(String scale, String settings)
      throws IOException {
    tensors.put("a.weight", floats(FloatType.BF16, 8, 16));
    tensors.put("a." + scale, floats(FloatType.F32, 8, 1));
    assertThat(summary(save(settings == null ? "" : settings)))
        .singleElement()
        .asString()
        .contains("unsupported", "a scale beside them");
  }

  @Test
  void settingsMayLieInTheLanguageModelsPart() throws IOException {
    gptqModule("a", 4, 2);
    save("");
    String config = "{'llm_config': {'quantization_config': {" + GPTQ + "}}}";
    Files.writeString(folder.resolve("config.json"), config.replace('\'', '"'));
    assertThat(summary(folder)).containsExactly("a: gptq 4-bit g32, f16, 1x32x64");
  }

  @Test
  void anIndexMayHave64Bits() throws IOException {
    gptqModule("a", 4, 2);
    long[] groups = LongStream.range(0, 64).map(k -> k % 2).toArray();
    tensors.put("a.g_idx", Tensor.ofIntegers(DType.I32, Shape.of(64), groups));
    float[] weights = weights(save(GPTQ));
    tensors.put("a.g_idx", Tensor.ofIntegers(DType.I64, Shape.of(64), groups));
    assertThat(weights(save(GPTQ))).isEqualTo(weights);
    tensors.get("a.g_idx").setBits(0, 1L << 32);
    assertRefused(save(GPTQ), "g_idx[0]", "out of range");
  }

  private static float[] weights(Path checkpoint) {
    try (Model model = Model.open(checkpoint)) {
      return Fixtures.matmul(model).product().weights().dequantize(FloatType.F32).toFloats();
    }
  }

  private Path edited(String name, String from, String to) throws IOException {
    Path source = Fixtures.resource("checkpoints/" + name);
    String config = Files.readString(source.resolve("config.json"));
    assertThat(config).contains(from);
    Files.writeString(folder.resolve("config.json"), config.replace(from, to));
    Files.copy(source.resolve("model.safetensors"), folder.resolve("model.safetensors"));
    return folder;
  }

  /** With K = 64 and N = 32. */
  private void gptqModule(String name, int bits, int groups) {
    tensors.put(name + ".qweight", bits(DType.I32, Shape.of(2L * bits, 32)));
    tensors.put(name + ".qzeros", bits(DType.I32, Shape.of(groups, bits)));
    tensors.put(name + ".scales", floats(FloatType.F16, groups, 32));
  }

  private static Tensor ones(long... sizes) {
    Tensor tensor = Tensor.zeros(DType.F16, Shape.of(sizes));
    for (long i = 0; i < tensor.count(); i++) {
      tensor.setDouble(i, 1);
    }
    return tensor;
  }

  private Path save(String settings) throws IOException {
    Safetensors.write(folder.resolve("model.safetensors"), tensors, Map.of());
    String config = settings.isEmpty() ? "{}" : "{'quantization_config': {" + settings + "}}";
    Files.writeString(folder.resolve("config.json"), config.replace('\'', '"'));
    return folder;
  }
}
