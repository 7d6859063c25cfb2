package assay.cli.profile;

import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.format.MlxFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StepTimerTest {
  private final List<Product> products =
      new DecoderPreset("tiny", 2, 128, 64, 16, 128, 40).products(MlxFormat.affine(4, 64), F16);
  private final List<Input> inputs =
      products.stream().map(product -> ProfileWeights.input(product, 2)).toList();

  /** The model cards give the parameters outside the embeddings, in billions. */
  @ParameterizedTest
  @CsvSource({"qwen3-0.6b, 0.44, 0.005", "qwen3-4b, 3.6, 0.05", "Qwen3-8B, 6.95, 0.005"})
  void presetsHaveThePublishedSizes(String name, double billions, double rounding) {
    List<ProfileWeights.Size> sizes = DecoderPreset.named(name).orElseThrow().sizes();
    double layers =
        sizes.subList(0, sizes.size() - 1).stream().mapToDouble(s -> 1e-9 * s.k() * s.n()).sum();
    assertThat(layers).isCloseTo(billions, within(rounding));
  }

  @Test
  void everyProductOfTheStepIsLaunchedOnce() {
    try (ProfileTimer timer = open("ticking")) {
      StepResult result = new StepTimer(products, inputs).measure(timer);
      assertThat(result.microseconds()).isEqualTo(15 * 10);
      assertThat(result.kernels()).isEqualTo(Map.of("qmv_fast", 13, "qmv", 2));
      assertThat(result.checked()).isTrue();
    }
  }

  @Test
  void theSimulatorAddsUpTheEstimatesOfAllProducts() {
    try (ProfileTimer timer = open("sim")) {
      List<ProfileResult> each =
          products.stream().map(product -> timer.measure(product, List.of(2)).getFirst()).toList();
      StepResult result = new StepTimer(products, inputs).measure(timer);
      assertThat(result.microseconds())
          .isCloseTo(each.stream().mapToDouble(ProfileResult::microseconds).sum(), within(1e-6));
      assertThat(result.readFloor().orElseThrow())
          .isCloseTo(
              each.stream().mapToDouble(one -> one.readFloor().orElseThrow()).sum(), within(1e-6));
      assertThat(result.estimated()).isTrue();
    }
  }

  private static ProfileTimer open(String backend) {
    return new ProfileTimer(Backends.open(backend, BackendOptions.defaults()), 1);
  }
}
