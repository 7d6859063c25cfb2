package assay.golden.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.Verdict;
import assay.golden.Verification;
import assay.golden.Verifier;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.golden.internal.generate.Values;
import assay.harness.Sizes;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.format.DenseFormat;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;

/** Backends that would agree with the oracle if it trusted them, under each way to test one. */
class MisbehavingBackendTest {
  private static final Computes DENSE =
      Computes.of(new DenseFormat(FloatType.F16, Layout.NK), FloatType.F16);
  private static final Claim CLAIM = Claim.of(List.of(DENSE)).withLimits(4, 64, 8);
  private static final MatmulProblem PLAIN =
      new MatmulProblem(DENSE, Sizes.of(2, 16, 3), Values.plain(1));

  private record Custom(Function<Product, PreparedProduct> preparer) implements Backend {
    @Override
    public String name() {
      return "custom";
    }

    @Override
    public PreparedProduct prepare(Product product) {
      return preparer.apply(product);
    }
  }

  private record Prepared(Product product, BiConsumer<Input, Tensor> kernel)
      implements PreparedProduct {
    @Override
    public Plan plan(Workload workload) {
      return new Plan("custom", "", Contract.DEFAULT);
    }

    @Override
    public void multiply(Input input, Tensor y) {
      kernel.accept(input, y);
    }
  }

  private static PreparedProduct sound(Product product) {
    return CpuBackend.scalar(BackendOptions.defaults()).prepare(product);
  }

  /** Right, but leaves each output that is NaN to {@code onNan}. */
  private static Backend storing(BiConsumer<Tensor, Long> onNan) {
    return new Custom(
        product ->
            new Prepared(
                product,
                (input, y) -> {
                  Tensor right = sound(product).multiply(input);
                  for (long i = 0; i < y.count(); i++) {
                    if (Float.isNaN(right.getFloat(i))) {
                      onNan.accept(y, i);
                    } else {
                      y.setBits(i, right.getBits(i));
                    }
                  }
                }));
  }

  private static FuzzReport fuzz(Backend backend) {
    try (Fuzzer fuzzer = Fuzzer.ofBackend(_ -> backend)) {
      return fuzzer.run(CLAIM, FuzzOptions.ofCases(100), _ -> {});
    }
  }

  private static Stream<DynamicTest> independence(Supplier<Backend> backends) {
    return new BackendConformance() {
      @Override
      protected Backend open(BackendOptions options) {
        return backends.get();
      }
    }.preparedProductsAreIndependent();
  }

  @Test
  void anExceptionIsTheBackendsFault() {
    Backend inPrepare = new Custom(product -> sound(List.of(product).get(1)));
    Backend inMultiply =
        new Custom(product -> new Prepared(product, (_, y) -> y.setBits(y.count(), 0)));
    for (Backend backend : List.of(inPrepare, inMultiply)) {
      assertThat(new Verifier(backend, 1, 1).verify(PLAIN.product(), List.of(), List.of(1)))
          .singleElement()
          .returns(Verdict.FAIL, Verification::verdict)
          .extracting(Verification::reason)
          .asString()
          .startsWith("the backend threw java.lang.IndexOutOfBoundsException");
    }
  }

  @Test
  void aBackendIsHeldToTheProductThatItWasGiven() {
    var doubling = new Custom(product -> sound(product.withAlpha(2)));
    assertThat(new Verifier(doubling, 0, 1).verify(PLAIN.product(), List.of(), List.of(1)))
        .singleElement()
        .satisfies(result -> assertThat(result.reason()).contains("is counted twice"))
        .extracting(Verification::verdict)
        .isEqualTo(Verdict.FAIL);
    assertThatThrownBy(
            independence(() -> doubling).findFirst().orElseThrow().getExecutable()::execute)
        .hasMessageContaining("outputs are wrong");
    assertThatThrownBy(() -> MatmulAssertions.assertParity(new CpuBackend(), doubling, PLAIN))
        .hasMessageContainingAll("outputs are wrong", "custom's");
    assertThatThrownBy(
            () ->
                MatmulAssertions.assertRight(
                    PLAIN, doubling.prepare(PLAIN.product()).multiply(PLAIN.input())))
        .hasMessageContaining("outputs are wrong");
    MatmulAssertions.assertRight(PLAIN, sound(PLAIN.product()).multiply(PLAIN.input()));
  }

  @Test
  void productsThatShareStateFailTheSuite() {
    var latest = new ArrayList<Product>();
    var forgetful =
        new Custom(
            product -> {
              latest.add(product);
              return new Prepared(
                  product, (input, y) -> sound(latest.getLast()).multiply(input, y));
            });
    assertThatThrownBy(
            independence(() -> forgetful).findFirst().orElseThrow().getExecutable()::execute)
        .hasMessageContaining("outputs are wrong");
  }

  @Test
  void anOutputMustBeWrittenEvenWhereANanIsExpected() {
    Backend skipping = storing((_, _) -> {});
    Backend writingThePoison = storing((y, i) -> y.setBits(i, -1));
    assertThat(fuzz(skipping).failures().getFirst().kind()).isEqualTo("unwritten-output");
    MatmulAssertions.assertPassed(fuzz(writingThePoison));

    var withNan = new MatmulProblem(DENSE, Sizes.of(2, 16, 3), Values.plain(1));
    withNan.input().x().setDouble(0, Double.NaN);
    assertThatThrownBy(() -> MatmulAssertions.assertComputes(skipping, withNan))
        .hasMessageContaining("expected Inf or NaN");
    MatmulAssertions.assertComputes(writingThePoison, withNan);
  }

  @Test
  void changingAnInputIsAFault() {
    var clobbersWeights =
        new Custom(
            product -> {
              ((DenseWeights) product.weights()).values().setDouble(0, 0);
              return sound(product);
            });
    var clobbersX =
        new Custom(
            product ->
                new Prepared(
                    product,
                    (input, y) -> {
                      sound(product).multiply(input, y);
                      input.x().setDouble(0, 0.3);
                    }));
    assertThat(fuzz(clobbersWeights).toString()).contains("input-modified", "changed 'weight'");
    assertThat(fuzz(clobbersX).toString()).contains("input-modified", "changed 'x'");
    assertThatThrownBy(() -> MatmulAssertions.assertComputes(clobbersWeights, PLAIN))
        .hasMessageContaining("changed 'weight'");
  }

  @Test
  void aFaultThatDoesNotComeBackIsGivenNoCause() {
    var calls = new AtomicInteger();
    var wrongOnce =
        new Custom(
            product ->
                new Prepared(
                    product,
                    (input, y) -> {
                      sound(product).multiply(input, y);
                      if (calls.incrementAndGet() == 8) {
                        y.setDouble(0, 12345);
                      }
                    }));
    assertThat(fuzz(wrongOnce).failures().getFirst().patterns())
        .containsExactly("the same case passed when it ran again, so the fault comes and goes");
  }

  @Test
  void aClaimOfNothingIsBadInput() {
    assertThatThrownBy(() -> MatmulArbitraries.problems(Claim.of(List.of()), 100))
        .isInstanceOf(BadInputException.class);
  }
}
