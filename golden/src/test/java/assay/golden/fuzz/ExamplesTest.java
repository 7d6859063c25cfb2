package assay.golden.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Claim;
import assay.golden.Verdict;
import assay.harness.backend.BackendTarget;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.KernelFaultException;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** A backend has a variant for one shape under one setting, which no random case meets. */
class ExamplesTest {
  private static final Map<String, String> FORCED = Map.of("variant", "rare");
  private static final Signature RARE =
      new Signature(new DenseFormat(FloatType.F16, Layout.NK), FloatType.F16, 1, 37, 283);

  private record WithVariant(Backend cpu, boolean forced, Consumer<Product> variant)
      implements Backend {
    @Override
    public String name() {
      return "with a variant";
    }

    @Override
    public List<Map<String, String>> forcingSettings() {
      return List.of(Map.of("variant", "usual"), FORCED);
    }

    @Override
    public List<Example> examples() {
      return List.of(new Example(RARE, Workload.ofRows(5), FORCED));
    }

    @Override
    public PreparedProduct prepare(Product product) {
      if (forced && product.signature().equals(RARE)) {
        variant.accept(product);
      }
      return cpu.prepare(product);
    }

    @Override
    public void close() {
      cpu.close();
    }
  }

  private static FuzzReport run(int maxN, Consumer<Product> variant) {
    var target =
        new BackendTarget(
            settings ->
                new WithVariant(
                    Backends.open("cpu", new BackendOptions(1, Map.of())),
                    settings.equals(FORCED),
                    variant));
    Claim claim =
        Claim.of(
                target.claim().computes().stream()
                    .filter(each -> each.format().equals(RARE.format()))
                    .toList())
            .withLimits(8, 300, maxN);
    Duration ample = Duration.ofMinutes(5);
    var options = new FuzzOptions(0, 400, ample, ample, 1, 1, 1, false);
    return new Search(target, claim, options).run(_ -> {});
  }

  @Test
  void itsExampleRunsUnderItsSettings() {
    FuzzReport report =
        run(
            40,
            _ -> {
              throw new KernelFaultException("planted");
            });
    assertThat(report.verdict()).isEqualTo(Verdict.FAIL);
  }

  @Test
  void anExampleThatIsNeverJudgedIsNoPass() {
    FuzzReport report =
        run(
            40,
            _ -> {
              throw new CannotCheckException("planted");
            });
    assertThat(report.verdict()).isEqualTo(Verdict.UNSUPPORTED);
    assertThat(report.reason()).contains("M = 5, K = 283, N = 37", "planted");
  }

  @Test
  void itComesAgainWithOtherValues() {
    var seen = new HashSet<Integer>();
    run(
        40,
        product ->
            seen.add(Arrays.hashCode(product.weights().parts().require("weight").toFloats())));
    assertThat(seen).hasSizeGreaterThan(20);
  }

  @Test
  void anExampleOutsideTheClaimIsLeftOut() {
    FuzzReport report =
        run(
            36,
            _ -> {
              throw new KernelFaultException("planted");
            });
    assertThat(report.verdict()).as(report.reason()).isEqualTo(Verdict.PASS);
  }
}
