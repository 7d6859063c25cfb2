package assay.cli.profile;

import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.format.Format;
import assay.simulator.calibration.Trial;
import java.util.List;
import java.util.Map;

/** Something that {@link TimeModelBenchmark} measures and estimates. */
sealed interface TimedCase {
  /** One for each figure, as {@code kernel | KxN | M}. */
  List<String> names();

  static String name(String kernel, ProfileWeights.Size size, int m) {
    return "%s | %sx%s | %s".formatted(kernel, size.k(), size.n(), m);
  }

  /** A launch of any PTX. */
  record Launched(Trial trial) implements TimedCase {
    @Override
    public List<String> names() {
      return List.of(trial.name());
    }
  }

  /** Calls of the CUDA backend, with its {@code settings}. */
  record Called(
      String kernel,
      Format format,
      FloatType type,
      ProfileWeights.Size size,
      int experts,
      Map<String, String> settings,
      List<Integer> rows)
      implements TimedCase {
    @Override
    public List<String> names() {
      return rows.stream().map(m -> name(kernel, size, m)).toList();
    }

    List<Input> inputs(Product product) {
      return rows.stream().map(m -> ProfileWeights.input(product, m)).toList();
    }

    Product product() {
      return ProfileWeights.product(format, type, size, experts);
    }
  }
}
