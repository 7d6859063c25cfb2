package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.golden.junit.MatmulArbitraries;
import assay.golden.junit.MatmulAssertions;
import assay.golden.junit.MatmulProblem;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.CannotCheckException;
import assay.reference.CpuBackend;
import assay.reference.format.CheckpointFormat;
import assay.reference.format.GgufFormat;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The CUDA kernels against the oracle and the Vector API kernels: simulated, and on a GPU if any.
 */
class ParityTest {
  private final Backend cpu = new CpuBackend();
  private final List<Backend> devices = new ArrayList<>();

  @Provide
  Arbitrary<MatmulProblem> problems() {
    List<Computes> computes =
        Computes.all().stream()
            .filter(
                each ->
                    !(each.format() instanceof GgufFormat
                        || each.format() instanceof CheckpointFormat))
            .toList();
    return MatmulArbitraries.problems(Claim.of(computes), 1 << 14);
  }

  private static List<String> available() {
    try (Backend gpu = Backends.open("cuda", BackendOptions.defaults())) {
      return List.of("sim", gpu.name());
    } catch (CannotCheckException _) {
      return List.of("sim");
    }
  }

  @Property(tries = 120, seed = "1")
  void cudaAndCpuBothKeepTheirContracts(@ForAll("problems") MatmulProblem problem) {
    if (devices.isEmpty()) {
      available().forEach(name -> devices.add(Backends.open(name, BackendOptions.defaults())));
    }
    for (Backend device : devices) {
      double ulps = MatmulAssertions.assertParity(device, cpu, problem);
      Statistics.label(device.name() + " against cpu, " + problem.computes().type())
          .collect(
              ulps == 0
                  ? "equal"
                  : ulps <= 1 ? "within 1 ulp" : ulps <= 16 ? "within 16 ulps" : "further");
    }
  }

  @AfterProperty
  void close() {
    devices.forEach(Backend::close);
  }

  @ParameterizedTest
  @ValueSource(strings = {"sim", "cuda"})
  void everyKernelIsReachedAndRight(String name) {
    assumeTrue(available().contains(name), "there is no GPU");
    try (Fuzzer fuzzer =
        Fuzzer.ofBackend(settings -> Backends.open(name, new BackendOptions(1, settings)))) {
      FuzzReport report = fuzzer.run(FuzzOptions.ofCases(name.equals("sim") ? 40 : 2000));
      MatmulAssertions.assertPassed(report);
      assertThat(report.coverage().reached()).isPositive();
    }
  }
}
