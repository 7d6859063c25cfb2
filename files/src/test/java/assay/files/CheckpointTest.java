package assay.files;

import static assay.files.Fixtures.assertRefused;
import static assay.files.Fixtures.bits;
import static assay.files.Fixtures.floats;
import static assay.files.Fixtures.summary;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.search.ModelSearch;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.MlxFormat;
import assay.reference.format.Quantizers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.aggregator.ArgumentsAccessor;
import org.junit.jupiter.params.provider.CsvSource;

class CheckpointTest {
  private static final String FIRST = "model-00001-of-00002.safetensors";
  private static final String SECOND = "model-00002-of-00002.safetensors";

  private final Map<String, Tensor> tensors = new HashMap<>();

  @TempDir Path folder;

  @Test
  void plainMatricesAreDenseWeights() throws IOException {
    tensors.put("layers.10.fc.weight", floats(FloatType.F16, 3, 4));
    tensors.put("layers.2.fc.weight", floats(FloatType.BF16, 3, 4));
    tensors.put("layers.2.fc.bias", floats(FloatType.BF16, 3));
    tensors.put("layers.2.norm.weight", floats(FloatType.BF16, 4));
    tensors.put("layers.2.conv1d.weight", floats(FloatType.BF16, 4, 1, 32));
    tensors.put("layers.2.experts.down_proj", floats(FloatType.F32, 2, 3, 4));
    tensors.put("layers.2.experts.down_proj_bias", floats(FloatType.F32, 2, 3));
    tensors.put("pwconv1.weight", floats(FloatType.F32, 2, 3));
    tensors.put("stem.weight", floats(FloatType.F32, 8, 3, 32));
    tensors.put("stem.bias", floats(FloatType.F32, 8));
    tensors.put("patch.weight", floats(FloatType.F32, 2, 3, 4, 4));
    tensors.put("position_ids", bits(DType.I64, Shape.of(1, 8)));
    tensors.put("wide.weight", bits(DType.F64, Shape.of(2, 2)));
    assertThat(summary(save("{'time_step_limit': [0, Infinity]}")))
        .containsExactly(
            "layers.2.experts.down_proj: dense f32, f32, 2x3x4, bias",
            "layers.2.fc: dense bf16, bf16, 1x3x4, bias",
            "layers.10.fc: dense f16, f16, 1x3x4",
            "pwconv1: dense f32, f32, 1x2x3",
            "wide: unsupported, f64 weights are not supported");
    tensors.put("layers.2.fc.bias", floats(FloatType.BF16, 4));
    assertRefused(save("{}"), "layers.2.fc: bias has shape [4]");
  }

  @Test
  void architecturesWithTheirOwnLayoutsAreKnown() throws IOException {
    tensors.put("h.0.c_fc.weight", floats(FloatType.F32, 4, 6));
    tensors.put("h.0.c_fc.bias", floats(FloatType.F32, 6));
    tensors.put("h.0.experts.up_blocks", bits(DType.U8, Shape.of(2, 3, 2, 16)));
    tensors.put("h.0.experts.up_scales", bits(DType.U8, Shape.of(2, 3, 2)));
    assertThat(summary(save("{'model_type': 'gpt2'}")))
        .containsExactly(
            "h.0.c_fc: dense-kn f32, f32, 1x6x4, bias",
            "h.0.experts.up_blocks: mxfp4, bf16, 2x3x64");
    tensors.put("h.0.experts.up_bias", floats(FloatType.BF16, 2, 3));
    assertThat(summary(save("{}"))).endsWith("h.0.experts.up_blocks: mxfp4, bf16, 2x3x64, bias");
  }

  /** Each gives the model's type, its hidden size, two stored shapes, and E x N x K of each. */
  @ParameterizedTest
  @CsvSource({
    "qwen3_vl_moe, 64, 64, 48, 24, 64, dense-kn, 2x48x64, 2x64x24",
    "qwen3_vl_moe, 64, 48, 64, 64, 24, dense, 2x48x64, 2x64x24",
    "qwen3_vl_moe, 64, 64, 64, 64, 32, dense, 2x64x64, 2x64x32",
    "unheard_of, 64, 64, 64, 32, 64, dense-kn, 2x64x64, 2x64x32",
    "gpt_oss, 32, 32, 64, 32, 32, dense-kn, 2x64x32, 2x32x32",
    "unheard_of, null, 64, 48, 24, 64, dense-kn, 2x48x64, 2x64x24",
    "llama4, null, 48, 64, 64, 24, dense, 2x48x64, 2x64x24"
  })
  void theOrientationOfExpertsComesFromTheirSizes(ArgumentsAccessor row) throws IOException {
    tensors.put("experts.gate_up_proj", floats(FloatType.F32, 2, row.getLong(2), row.getLong(3)));
    tensors.put("experts.down_proj", floats(FloatType.F32, 2, row.getLong(4), row.getLong(5)));
    save(
        "{'model_type': '%s', 'text_config': {'hidden_size': %s}}"
            .formatted(row.get(0), row.get(1)));
    assertThat(summary(folder))
        .containsExactly(
            "experts.down_proj: %s f32, f32, %s".formatted(row.get(6), row.get(8)),
            "experts.gate_up_proj: %s f32, f32, %s".formatted(row.get(6), row.get(7)));
  }

  @Test
  void aGuessThatTheConfigContradictsIsNotChecked() throws IOException {
    tensors.put("experts.down_proj", floats(FloatType.F32, 2, 24, 64));
    assertThat(summary(save("{'hidden_size': 32}")))
        .singleElement()
        .asString()
        .contains("unsupported", "hidden size, 32");
    assertRefused(save("{'hidden_size': 'n/a'}"), "config.json", "hidden_size");
  }

  @Test
  void aSquareLayerOfGpt2LiesAsTheOthersDo() throws IOException {
    tensors.put("h.0.attn.c_proj.weight", floats(FloatType.F32, 4, 4));
    String config = "{'model_type': 'gpt2', 'n_embd': 4}";
    assertThat(summary(save(config))).endsWith("h.0.attn.c_proj: dense-kn f32, f32, 1x4x4");
    Safetensors.write(folder.resolve("model.safetensors"), tensors, Map.of("format", "mlx"));
    assertThat(summary(folder)).endsWith("h.0.attn.c_proj: dense f32, f32, 1x4x4");
    tensors.put("h.0.attn.c_attn.weight", floats(FloatType.F32, 12, 4));
    assertThat(summary(save(config)))
        .containsExactly(
            "h.0.attn.c_attn: dense f32, f32, 1x12x4", "h.0.attn.c_proj: dense f32, f32, 1x4x4");
  }

  @Test
  void anOverrideMustNameAModule() throws IOException {
    quantize("layer.up", MlxFormat.affine(4, 64));
    assertThat(summary(save("{'quantization': {'layer.rope': false}}"))).hasSize(1);
    assertRefused(
        save("{'quantization': {'layer.upp': {'bits': 8}}}"),
        "no module 'layer.upp'",
        "'layer.up'?");
    assertRefused(folder.resolve("model.safetensors"), "no module 'layer.upp'");
    assertRefused(save("{'quantization': {'model.up': false}}"), "no module 'model.up'");
  }

  @Test
  void aStaleIndexIsSetAsideOnlyForAWholeModel() throws IOException {
    tensors.put("model.layers.0.up.weight", floats(FloatType.F32, 2, 4));
    Files.writeString(
        folder.resolve("model.safetensors.index.json"),
        "{'weight_map': {'layers.0.w': '%s', 'layers.1.w': '%s'}}".formatted(FIRST, SECOND));
    assertThat(summary(save("{'num_hidden_layers': 1}"))).hasSize(1);
    assertThatThrownBy(() -> summary(save("{'num_hidden_layers': 2}")))
        .hasMessageContainingAll(SECOND, "missing", "'layers.1.w'");
    Files.move(folder.resolve("model.safetensors"), folder.resolve("adapter_model.safetensors"));
    assertRefused(folder, FIRST, "missing");
  }

  @Test
  void filesThatTheIndexLeavesOutCountUnlessTheyRepeatIt() throws IOException {
    tensors.put("a.weight", floats(FloatType.F32, 2, 4));
    save("{}");
    Files.writeString(
        folder.resolve("model.safetensors.index.json"),
        "{'weight_map': {'a.weight': 'model.safetensors'}}");
    Path copy = folder.resolve("model.fp16.safetensors");
    Safetensors.write(copy, Map.of("a.weight", floats(FloatType.F16, 2, 4)), Map.of());
    Safetensors.write(
        folder.resolve("model-mtp.safetensors"),
        Map.of("b.weight", floats(FloatType.F32, 2, 4)),
        Map.of());
    assertThat(summary(folder))
        .containsExactly("a: dense f32, f32, 1x2x4", "b: dense f32, f32, 1x2x4");
    assertThat(ModelSearch.in(folder)).containsExactly(folder, copy);
  }

  @ParameterizedTest
  @CsvSource({"model-1-of-2, model-2-of-2", "m-00002-of-000002, m-00001-of-000002"})
  void aShardAloneIsNoModel(String there, String gone) {
    Safetensors.write(
        folder.resolve(there + ".safetensors"),
        Map.of("a.weight", floats(FloatType.F32, 2, 4)),
        Map.of());
    assertRefused(folder, gone, "missing");
  }

  @Test
  void overridesInheritNothingAndConfigMayBeMessy() throws IOException {
    quantize("a", MlxFormat.of(MlxFormat.Mode.MXFP4));
    quantize("b", MlxFormat.affine(3, 64));
    save(
        "\uFEFF{\r\n// remark\r\n'torch_dtype': 'half', 'Quantization': {'Mode': 'MXFP4', 'group_size': '32', 'b': {'bits': 3.0,},},}");
    assertThat(summary(folder))
        .containsExactly("a: mxfp4, f16, 1x2x64", "b: affine 3-bit g64, f32, 1x2x64");
    assertRefused(save("{'quantization': {'mode': 'mxfp4', 'b': false}}"), "b: has scales");
    assertRefused(save("{'quantization': {'bits': 7}}"), "config.json: quantization: bits is 7");
    assertRefused(save("{}"), "b: is quantized, but no config.json");
    tensors.remove("a.weight");
    assertRefused(save("{'quantization': {'bits': 3}}"), "'a.weight' is missing");
  }

  @Test
  void quantizedWeightsWithoutSettingsAreNamed() throws IOException {
    tensors.put("q.qweight", bits(DType.I32, Shape.of(8, 1)));
    tensors.put("q.qzeros", bits(DType.I32, Shape.of(1, 1)));
    tensors.put("q.scales", floats(FloatType.F16, 1, 8));
    assertThat(summary(save("{}")))
        .containsExactly(
            "q: unsupported, AWQ and GPTQ weights without their settings are not supported");
    Fixtures.safetensors(
        folder.resolve("model.safetensors"),
        "{'q.weight': {'dtype': 'F8_E4M3', 'shape': [2, 2], 'data_offsets': [0, 4]},"
            + "'q.weight_scale_inv': {'dtype': 'F32', 'shape': [1, 1], 'data_offsets': [4, 8]}}",
        8);
    assertThat(summary(folder))
        .containsExactly("q: unsupported, fp8 weights (F8_E4M3) are not supported");
  }

  @Test
  void codesOfAnUnknownSchemeAreListedUnderAnyName() throws IOException {
    tensors.put("a.codes", bits(DType.I16, Shape.of(8, 2, 1)));
    tensors.put("a.codebooks", floats(FloatType.F16, 1, 4, 1, 8));
    tensors.put("b.q_weight", bits(DType.I32, Shape.of(2, 8)));
    tensors.put("b.q_scale", bits(DType.I32, Shape.of(1, 1)));
    tensors.put("head.weight", floats(FloatType.F16, 3, 4));
    tensors.put("position_ids", bits(DType.I64, Shape.of(1, 8)));
    assertThat(summary(save("{'quantization_config': {'quant_method': 'aqlm'}}")))
        .containsExactly(
            "a.codes: unsupported, weights quantized by 'aqlm' are not supported",
            "b: unsupported, weights quantized by 'aqlm' are not supported",
            "head: dense f16, f16, 1x3x4");
    assertThat(summary(save("{}")))
        .containsExactly(
            "a.codes: unsupported, I16 weights are not supported",
            "b: unsupported, I32 weights are not supported",
            "head: dense f16, f16, 1x3x4");
  }

  @Test
  void shardsMustAllBeThere() throws IOException {
    quantize("a", MlxFormat.affine(4, 64));
    Safetensors.write(
        folder.resolve(SECOND), Map.of("a.scales", tensors.remove("a.scales")), Map.of());
    Files.move(save("{'quantization': {}}").resolve("model.safetensors"), folder.resolve(FIRST));
    assertThat(summary(folder)).containsExactly("a: affine 4-bit g64, f32, 1x2x64");
    assertThat(summary(folder.resolve(FIRST)))
        .singleElement()
        .asString()
        .contains("not in this shard");
    Path index = folder.resolve("model.safetensors.index.json");
    for (Object place : List.of("../" + FIRST, folder.resolve(FIRST))) {
      Files.writeString(index, "{'weight_map': {'a.weight': '" + place + "'}}");
      assertRefused(folder, "weight_map.a.weight", "outside the model's folder");
    }
    Files.writeString(index, "{'weight_map': {'b.weight': '" + FIRST + "'}}");
    assertRefused(folder, FIRST, "has no tensor 'b.weight'");
    Files.writeString(index, "{'weight_map': {'a.scales': '" + SECOND + "'}}");
    Files.writeString(
        folder.resolve(SECOND), "version https://git-lfs.github.com/spec/v1\nsize 5\n");
    assertRefused(folder, SECOND, "Git LFS pointer");
    Files.delete(folder.resolve(SECOND));
    assertRefused(folder, SECOND, "missing");
    Files.delete(index);
    assertRefused(folder, SECOND, "missing");
  }

  @Test
  void cacheOfSymbolicLinksIsRead() throws IOException {
    quantize("a", MlxFormat.affine(4, 64));
    Path snapshot = Files.createDirectories(save("{'quantization': {}}").resolve("snapshots/abc"));
    for (String name : List.of("config.json", "model.safetensors")) {
      Files.createSymbolicLink(
          snapshot.resolve(name),
          Files.move(folder.resolve(name), folder.resolve("blob" + name.length())));
    }
    assertThat(summary(snapshot)).containsExactly("a: affine 4-bit g64, f32, 1x2x64");
    assertThat(summary(folder)).isEqualTo(summary(snapshot));
    Files.createDirectory(snapshot.resolveSibling("def"));
    assertRefused(folder, "several snapshots", "'snapshots/abc', 'snapshots/def'");
  }

  @Test
  void weightsLargerThanTheHeapAreMapped() throws IOException {
    long bytes = 6L << 30;
    Path file =
        Fixtures.safetensors(
            folder.resolve("weights"),
            "{'w': {'dtype': 'F16', 'shape': [49152, 65536], 'data_offsets': [0, " + bytes + "]}}",
            0);
    Fixtures.writeAt(file, Files.size(file) + bytes - 2, new byte[] {0, 0x3e});
    try (Model model = Model.open(file)) {
      Tensor values = ((DenseWeights) Fixtures.matmul(model).product().weights()).values();
      assertThat(values.getFloat(values.count() - 1)).isEqualTo(1.5f);
    }
  }

  @Test
  void otherPathsAreRefusedByName() throws IOException {
    assertRefused(folder, "holds no .onnx");
    assertRefused(folder.resolve("absent"), "no such file");
    assertRefused(Files.writeString(folder.resolve("a.onnx"), ""), "is empty");
    assertRefused(Files.writeString(folder.resolve("b.onnx"), "<html>"), "not valid ONNX");
    assertRefused(
        Files.writeString(folder.resolve("notes"), "text"),
        "is not an ONNX, safetensors or GGUF file");
    assertRefused(
        Files.writeString(folder.resolve("page"), "<!DOCTYPE html><html>"), "is a web page");
    assertRefused(folder, "several models", "'a.onnx', 'b.onnx'");
  }

  private void quantize(String module, MlxFormat format) {
    CaseFile.buffers(
            Product.of(Quantizers.mlx(floats(FloatType.F32, 2, 64), format), FloatType.F32))
        .forEach((name, tensor) -> tensors.put(module + "." + name, tensor));
  }

  private Path save(String config) throws IOException {
    Safetensors.write(folder.resolve("model.safetensors"), tensors, Map.of());
    Files.writeString(folder.resolve("config.json"), config.replace('\'', '"'));
    return folder;
  }
}
