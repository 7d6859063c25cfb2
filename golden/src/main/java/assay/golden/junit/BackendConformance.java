package assay.golden.junit;

import assay.files.Computes;
import assay.golden.Samples;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.opentest4j.TestAbortedException;

/**
 * The tests that any {@link Backend} must pass. Extend it and implement {@link #open}. A family of
 * formats that the backend refuses is reported as skipped.
 */
public abstract class BackendConformance {
  protected BackendConformance() {}

  /** Opens a new backend; the suite closes it. */
  protected abstract Backend open(BackendOptions options);

  /** How many cases each family of formats gets. */
  protected int casesPerFormat() {
    return 100;
  }

  protected long seed() {
    return 0;
  }

  private Fuzzer fuzzer() {
    return Fuzzer.ofBackend(
        settings -> open(new BackendOptions(BackendOptions.defaults().threads(), settings)));
  }

  private FuzzOptions options() {
    return FuzzOptions.ofCases(casesPerFormat()).withSeed(seed());
  }

  private static Stream<DynamicTest> forEachFamily(Consumer<String> test) {
    return Format.all().stream()
        .map(Format::id)
        .distinct()
        .map(id -> DynamicTest.dynamicTest(id, () -> test.accept(id)));
  }

  @TestFactory
  public Stream<DynamicTest> keepsItsContracts() {
    return forEachFamily(
        id -> {
          try (Fuzzer fuzzer = fuzzer()) {
            List<Computes> family =
                fuzzer.claim().computes().stream()
                    .filter(each -> each.format().id().equals(id))
                    .toList();
            FuzzReport report = fuzzer.run(fuzzer.claim().withComputes(family), options(), _ -> {});
            long refused = report.refusals().values().stream().mapToLong(count -> count).sum();
            if (refused == report.cases()) {
              throw new TestAbortedException(report.reason());
            }
            MatmulAssertions.assertPassed(report);
          }
        });
  }

  /** Also fails for a backend that refuses everything. */
  @Test
  public void reachesEveryKernel() {
    try (Fuzzer fuzzer = fuzzer()) {
      MatmulAssertions.assertPassed(fuzzer.run(options()));
    }
  }

  /** Two products are open at once and take turns, at several M, so that no state can leak. */
  @TestFactory
  public Stream<DynamicTest> preparedProductsAreIndependent() {
    return forEachFamily(
        id -> {
          Format format =
              Format.all().stream().filter(each -> each.id().equals(id)).findFirst().orElseThrow();
          var samples = new Samples(seed());
          Supplier<Product> products =
              () -> Product.of(samples.weights(format, FloatType.F16, 8, 256), FloatType.F16);
          Product first = products.get();
          Product second = products.get();
          try (Backend backend = open(BackendOptions.defaults());
              PreparedProduct one = backend.prepare(first);
              PreparedProduct other = backend.prepare(second)) {
            for (int m : new int[] {1, 9, 2, 1}) {
              checkOneTerm(first, one, m, samples);
              checkOneTerm(second, other, m, samples);
            }
          } catch (CannotCheckException e) {
            throw new TestAbortedException(String.valueOf(e.getMessage()), e);
          }
        });
  }

  /** With one term in a row the bound is tight under any contract. */
  private static void checkOneTerm(
      Product product, PreparedProduct prepared, int m, Samples samples) {
    Tensor x = Tensor.zeros(product.type().dtype(), Shape.of(m, product.k()));
    Tensor values = samples.gaussian(product.type(), Shape.of(m), 1);
    for (long row = 0; row < m; row++) {
      x.setBits(row * product.k() + (row + m), values.getBits(row));
    }
    Input input = Input.of(product.weights(), x);
    MatmulAssertions.assertRight(
        product, input, prepared.plan(input.workload()).contract(), prepared.multiply(input));
  }
}
