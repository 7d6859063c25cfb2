package assay.golden.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.Samples;
import assay.golden.fuzz.Failure;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.Fuzzer;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Shrinkable;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.opentest4j.TestAbortedException;

class JavaApiTest {
  private static final Computes DENSE =
      Computes.of(new DenseFormat(FloatType.F16, Layout.NK), FloatType.F16);
  private static final Claim CLAIM = Claim.of(List.of(DENSE));

  @Provide
  Arbitrary<MatmulProblem> problems() {
    return MatmulArbitraries.problems(Claim.of(Computes.all()), 1 << 14);
  }

  @Property(tries = 150, seed = "1")
  void theVectorKernelsGiveTheScalarDefinitionsOutputs(@ForAll("problems") MatmulProblem problem) {
    Backend scalar = CpuBackend.scalar(BackendOptions.defaults());
    assertThat(MatmulAssertions.assertParity(new CpuBackend(), scalar, problem)).isZero();
  }

  @Property(tries = 10, seed = "1")
  void shapesFitTheirFormat(@ForAll("formats") Format format, @ForAll Random random) {
    MatmulShape shape = MatmulArbitraries.shapes(format).generator(1).next(random).value();
    assertThat(List.of(shape.k() % format.kStep(), shape.n() % format.nStep())).containsOnly(0);
  }

  @Provide
  Arbitrary<Format> formats() {
    return MatmulArbitraries.formats();
  }

  @net.jqwik.api.Example
  void aFailingProblemShrinksToTheThreshold() {
    Predicate<Shrinkable<MatmulProblem>> fails =
        problem -> {
          try {
            MatmulAssertions.assertComputes(FlawedBackend.dropping(), problem.value());
            return false;
          } catch (AssertionError _) {
            return true;
          }
        };
    Shrinkable<MatmulProblem> smallest =
        MatmulArbitraries.problems(CLAIM, 1 << 16).generator(1).stream(new Random(1))
            .filter(fails)
            .findFirst()
            .orElseThrow();
    for (var next = Optional.of(smallest);
        next.isPresent();
        next = smallest.shrink().filter(fails).findFirst()) {
      assertThat(next.get().distance()).isLessThanOrEqualTo(smallest.distance());
      smallest = next.get();
    }
    assertThat(smallest.value().shape()).isEqualTo(new MatmulShape(1, 41, 1));
  }

  @Test
  void anOutputIsRightOrWrongOrShowsNothing() {
    var samples = new Samples(1);
    Product product =
        Product.of(samples.weights(DENSE.format(), FloatType.F16, 4, 2048), FloatType.F16);
    Input input = Input.of(product.weights(), samples.gaussian(FloatType.F16, Shape.of(2048), 1));
    Tensor y = new CpuBackend().prepare(product).multiply(input);
    MatmulAssertions.assertRight(product, input, Contract.DEFAULT, y);
    assertThatThrownBy(
            () ->
                MatmulAssertions.assertRight(
                    product, input, Contract.DEFAULT.withSums(FloatType.F16), y))
        .hasMessageContaining("zeros would pass");
    y.setDouble(2, y.getDouble(2) + 1);
    assertThatThrownBy(() -> MatmulAssertions.assertRight(product, input, Contract.DEFAULT, y))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("y[2]");
  }

  @Test
  void theSuiteFailsAFlawedBackendAndSkipsWhatItRefuses() {
    var suite =
        new BackendConformance() {
          @Override
          protected Backend open(BackendOptions options) {
            return FlawedBackend.dropping();
          }
        };
    var tests =
        suite
            .keepsItsContracts()
            .collect(Collectors.toMap(DynamicTest::getDisplayName, DynamicTest::getExecutable));
    assertThatThrownBy(Objects.requireNonNull(tests.get("dense"))::execute)
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll(
            "M = 1, K = 41, N = 1",
            "term k = 40 is missing from every output",
            "only when K >= 41");
    assertThatThrownBy(Objects.requireNonNull(tests.get("q8_0"))::execute)
        .isInstanceOf(TestAbortedException.class);
  }

  @Test
  void aKernelThatNoPlanNamesFailsTheRun() {
    try (Fuzzer fuzzer = Fuzzer.ofBackend(_ -> FlawedBackend.sound())) {
      MatmulAssertions.assertPassed(fuzzer.run(FuzzOptions.ofCases(10)));
    }
    try (Fuzzer fuzzer =
        Fuzzer.ofBackend(_ -> new FlawedBackend(x -> x, Set.of("flawed", "dead")))) {
      assertThatThrownBy(() -> MatmulAssertions.assertPassed(fuzzer.run(FuzzOptions.ofCases(10))))
          .hasMessageContaining("no case reached dead");
    }
  }

  @Test
  void aBackendThatThrowsHasCrashed() {
    UnaryOperator<Tensor> flaw = x -> x.shape().size(1) > 2 ? x.slice(99, 1) : x;
    try (Fuzzer fuzzer = Fuzzer.ofBackend(_ -> new FlawedBackend(flaw, Set.of()))) {
      Failure failure = fuzzer.run(CLAIM, FuzzOptions.ofCases(40), _ -> {}).failures().getFirst();
      assertThat(failure.toString()).contains("crash at M = 3, K = 1, N = 1", "IndexOutOfBounds");
    }
  }
}
