package assay.golden;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Entry;
import assay.files.Model;
import assay.reference.Contract;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Outputs of llama.cpp's CPU backend at the ends of the range, which its contract must allow. */
class GgmlCasesTest {
  @ParameterizedTest
  @CsvSource({
    "q4_k-underflow, PASS",
    "iq2_xxs-overflow, UNSUPPORTED",
    "q5_1-sum-overflow, UNSUPPORTED"
  })
  void isNoFault(String name, Verdict verdict) {
    try (Model model = Model.open(Path.of("src/test/resources/ggml", name + ".safetensors"))) {
      var matmul = (Entry.Matmul) model.entries().getFirst();
      Expected expected =
          Oracle.of(matmul.product(), Contract.fromFields(model.extraMetadata()))
              .expect(matmul.examples().getFirst().input());
      assertThat(expected.judgeWithoutCeiling(model.extraTensors().get("y")).verdict())
          .isEqualTo(verdict);
    }
  }
}
