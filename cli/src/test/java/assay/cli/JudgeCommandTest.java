package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.CaseFile;
import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JudgeCommandTest {
  @TempDir Path folder;
  private StoredCase stored;

  @BeforeEach
  void writeCase() {
    stored =
        StoredCase.write(
            folder.resolve("case.safetensors"), StoredCase.DENSE, FloatType.F16, 1, 1024, 64);
  }

  private Outcome judge(Tensor y) {
    Path file = folder.resolve("y.npy");
    TensorFile.write(file, "y", y);
    return Outcome.of("judge", stored.file(), "--y", file);
  }

  @Test
  void passesTheRightOutputInAnyWidthOfFile() {
    assertThat(
            Outcome.of("judge", stored.file(), "--json").expect(0).json().get("verdict").asString())
        .isEqualTo("pass");
    judge(stored.y().convert(FloatType.F32).reshape(Shape.of(64))).expect(0);
  }

  @Test
  void holdsASavedCaseToItsOwnOutputType() {
    Outcome fuzzed =
        Outcome.of(
            "fuzz",
            ZooEntry.ZOO.resolve("faulty/wide-y-narrowed"),
            "--out",
            folder.resolve("failures"),
            "--json");
    Path saved = Path.of(fuzzed.expect(1).json().get("failures").get(0).get("case").asString());
    Outcome.of("judge", saved).expect(1);
  }

  @Test
  void failsOneNan() {
    stored.y().setDouble(17, Double.NaN);
    assertThat(judge(stored.y()).expect(1).out()).contains("1 of 64 outputs", "y[0, 17] is NaN");
  }

  @Test
  void failsTwoSwappedColumns() {
    long third = stored.y().getBits(3);
    stored.y().setBits(3, stored.y().getBits(4));
    stored.y().setBits(4, third);
    assertThat(judge(stored.y()).expect(1).out()).contains("2 of 64 outputs");
  }

  @Test
  void failsADroppedLastTerm() {
    Tensor y = new DroppingBackend().prepare(stored.product()).multiply(stored.input());
    assertThat(judge(y).expect(1).out()).startsWith("FAIL");
  }

  @Test
  void cannotTellWhenZerosWouldPass() {
    assertThat(Outcome.of("judge", stored.file(), "--sums", "f16").expect(3).out())
        .contains("zeros would pass");
    Outcome.of("judge", stored.file(), "--sums", "f16", "--depth", "K / 256 + 7").expect(0);
  }

  @ParameterizedTest
  @CsvSource({"BF16, 1024, 1.1", "F16, 9728, 1.05", "BF16, 16384, 1.5", "F32, 65536, 1.05"})
  void outputsThatShareAFactorAreBetweenTheBounds(FloatType type, int k, double factor) {
    stored = StoredCase.write(stored.file(), StoredCase.NBITS, type, 1, k, 16);
    judge(stored.y()).expect(0);
    for (int i = 0; i < 16; i++) {
      stored.y().setDouble(i, factor * stored.y().getDouble(i));
    }
    assertThat(judge(stored.y()).expect(3).out()).contains("rounding");
  }

  @Test
  void anFp32OutputIsNotAllowedASixteenBitRounding() {
    Map<String, Tensor> wide = Map.of("y_f32", stored.y().convert(FloatType.F32));
    CaseFile.write(stored.file(), stored.product(), stored.input(), wide, Map.of());
    Outcome.of("judge", stored.file(), "--depth", "20").expect(1);
  }

  @Test
  void aSixteenBitFileOfAnFp32ProductIsToldOfDtype() {
    stored = StoredCase.write(stored.file(), StoredCase.DENSE, FloatType.F32, 1, 64, 64);
    assertThat(judge(stored.y().convert(FloatType.F16)).expect(1).out()).contains("--dtype f16");
  }

  @Test
  void aModelThatQuantizesXExcusesNothingOnceTheActivationsAreGiven() throws IOException {
    Path model = Files.createDirectory(folder.resolve("model"));
    Files.writeString(
        model.resolve("config.json"),
        """
        {"torch_dtype": "float32",
         "quantization_config": {
           "quant_method": "compressed-tensors", "format": "int-quantized",
           "config_groups": {"all": {
             "targets": ["Linear"],
             "weights": {"num_bits": 8, "type": "int", "strategy": "tensor"},
             "input_activations": {"num_bits": 8, "strategy": "tensor", "dynamic": false}}}}}
        """);
    Tensor scale = Tensor.zeros(DType.F32, Shape.of(1));
    scale.setDouble(0, 1);
    Tensor zeros = Tensor.zeros(DType.I8, Shape.of(64, 64));
    Safetensors.write(
        model.resolve("model.safetensors"),
        Map.of("proj.weight", zeros, "proj.weight_scale", scale),
        Map.of());
    Path noise = folder.resolve("noise.npy");
    TensorFile.write(noise, "y", stored.y().convert(FloatType.F32));
    assertThat(Outcome.of("judge", model, "--x", noise, "--y", noise).expect(3).out())
        .contains("no contract describes");
    Outcome.of("judge", model, "--x", noise, "--y", noise, "--activations", "exact").expect(1);
  }

  @Test
  void refusesAnOutputOfAnotherShape() {
    judge(stored.y().reshape(Shape.of(8, 8))).expectRefusal(2, "y.npy", "[8, 8]", "[1, 64]");
  }
}
