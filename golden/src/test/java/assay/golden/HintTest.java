package assay.golden;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each loss of precision gets its own hint and no other, and an unknown one gets none. */
class HintTest {
  private static final Contract EXACT =
      Contract.DEFAULT.withWeights(Contract.WeightPrecision.EXACT);
  private static final DoubleUnaryOperator SAME = DoubleUnaryOperator.identity();
  private static final String NONE = "";

  /** Exact arithmetic, but for what these do to x, the weights, the products and the output. */
  private static ModelKernel losing(
      DoubleUnaryOperator x,
      DoubleUnaryOperator weight,
      DoubleUnaryOperator term,
      DoubleUnaryOperator output) {
    return (row, terms, product) -> {
      double sum = 0;
      for (int k = 0; k < row.length; k++) {
        sum +=
            term.applyAsDouble(x.applyAsDouble(row[k]) * weight.applyAsDouble(terms[k].weight()));
      }
      return output.applyAsDouble(product.alpha() * sum) / product.alpha();
    };
  }

  private static DoubleUnaryOperator dropping(int bits) {
    return value -> Float.intBitsToFloat(Float.floatToIntBits((float) value) >> bits << bits);
  }

  private static DoubleUnaryOperator away(FloatType type) {
    return value ->
        Math.copySign(Math.ceil(Math.abs(value) / type.ulp(value)), value) * type.ulp(value);
  }

  private static Computes dense(FloatType type) {
    return Computes.of(new DenseFormat(type, Layout.NK), type);
  }

  static Stream<Arguments> causes() {
    Computes affine = Computes.of(MlxFormat.affine(4, 32), F16);
    DoubleUnaryOperator tf32 = dropping(13);
    DoubleUnaryOperator doubling = v -> Math.abs(v) < F16.minNormal() ? 2 * v : v;
    return Stream.of(
        Arguments.of("x and weights look cut to tf32", dense(F32), losing(tf32, tf32, SAME, SAME)),
        Arguments.of("x looks rounded to fp16", dense(F32), losing(F16::round, SAME, SAME, SAME)),
        Arguments.of("x looks rounded to bf16", dense(F16), losing(BF16::round, SAME, SAME, SAME)),
        Arguments.of(
            "weights look rounded to bf16", dense(F32), losing(SAME, BF16::round, SAME, SAME)),
        Arguments.of("outputs look truncated", dense(BF16), losing(SAME, SAME, SAME, dropping(16))),
        Arguments.of(
            "outputs look truncated",
            dense(F16),
            losing(SAME, SAME, SAME, v -> v - v % F16.ulp(v))),
        Arguments.of(
            "outputs look rounded to bf16", dense(F32), losing(SAME, SAME, SAME, BF16::round)),
        Arguments.of(
            "products look rounded to fp16", dense(F16), losing(SAME, SAME, F16::round, SAME)),
        Arguments.of(
            "products look rounded to bf16", dense(F32), losing(SAME, SAME, BF16::round, SAME)),
        Arguments.of("sums look like fp16", dense(F16), ModelKernel.lanes(4, F16)),
        Arguments.of("sums look like fp16", dense(F32), ModelKernel.lanes(4, F16)),
        Arguments.of("sums look like fp16", affine, ModelKernel.factored(F16)),
        Arguments.of("sums look like bf16", dense(BF16), ModelKernel.lanes(4, BF16)),
        Arguments.of("sums look like bf16", dense(F16), ModelKernel.lanes(4, BF16)),
        Arguments.of("sums look like bf16", dense(F32), ModelKernel.lanes(4, BF16)),
        Arguments.of("subnormals look flushed", dense(F16), ModelKernel.flushing()),
        Arguments.of("subnormals look flushed", dense(F32), ModelKernel.flushing()),
        Arguments.of("weights look rounded to f16", affine, ModelKernel.sequential(F32, true)),
        Arguments.of(NONE, dense(F16), losing(SAME, SAME, SAME, away(F16))),
        Arguments.of(NONE, dense(F32), losing(dropping(9), SAME, SAME, SAME)),
        Arguments.of(NONE, dense(F16), losing(doubling, SAME, SAME, SAME)),
        Arguments.of(NONE, dense(F32), losing(SAME, SAME, SAME, v -> v * 1.0005)),
        Arguments.of(NONE, dense(BF16), losing(SAME, SAME, v -> v * 1.003, SAME)));
  }

  @ParameterizedTest(name = "{0} ({1})")
  @MethodSource("causes")
  void aHintIsRightOrAbsent(String hint, Computes computes, ModelKernel kernel) {
    Claim claim = Claim.of(List.of(computes.withContract(EXACT))).withLimits(4, 128, 8);
    var hints = new ArrayList<String>();
    for (int seed = 0; seed < 3; seed++) {
      FuzzReport report;
      try (Fuzzer fuzzer = Fuzzer.ofBackend(_ -> new Modelled(kernel, EXACT))) {
        report = fuzzer.run(claim, FuzzOptions.ofCases(500).withSeed(seed).withThreads(1), _ -> {});
      }
      report.failures().getFirst().patterns().stream()
          .filter(pattern -> pattern.contains(" look") || pattern.contains("depth"))
          .forEach(hints::add);
    }
    if (hint.isEmpty()) {
      assertThat(hints).isEmpty();
    } else {
      assertThat(hints).isNotEmpty().allMatch(given -> given.startsWith(hint));
    }
  }
}
