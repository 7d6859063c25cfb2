package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Models as they are published, with the result that each must get. */
class FieldFilesTest {
  private static Path field(String name) {
    return Checkout.conformance("field/files/" + name);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          stale-index          | 0 | 1 passed, 0 failed, 0 not checked
          unindexed-shard      | 0 | 2 passed, 0 failed, 0 not checked
          missing-shards       | 2 | model-00002-of-00003.safetensors: .* missing
          qwen3vlmoe           | 0 | gate_up_proj +2 x K=64 N=48
          quantize-activations | 0 | note: quantize_activations
          unknown-type.gguf    | 3 | 1 passed, 0 failed, 1 not checked
          nan-scale.gguf       | 1 | token_embd.weight' has 256 weights .* row 7,
          gather-experts       | 3 | 1 passed, 0 failed, 1 not checked, 0 skipped
          scan-weights         | 3 | 1 passed, 0 failed, 1 not checked, 0 skipped
          """)
  void verifyGivesTheRightResult(String name, int exit, String pattern) {
    Outcome outcome = Outcome.of("verify", field(name)).expect(exit);
    assertThat(outcome.out() + outcome.err()).containsPattern(pattern);
  }

  @Test
  void gpt2AsMlxStoresItIsJudgedRight() {
    Path model = field("mlx-gpt2");
    Outcome.of("judge", model, "--x", model.resolve("x.npy"), "--y", model.resolve("y.npy"))
        .expect(0);
  }
}
