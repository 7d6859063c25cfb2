package assay.golden;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A kernel that coarsens x or its products passes just if it says so, and hides no fault then. */
@Tag("sweep")
class CoarseContractTest {
  private static final int CASES = Integer.getInteger("assay.cases", 80);
  private static final DoubleUnaryOperator SAME = DoubleUnaryOperator.identity();
  private static final String ANY = ", \"non_finite\": \"any\"";

  private static ModelKernel losing(
      DoubleUnaryOperator x, DoubleUnaryOperator weight, DoubleUnaryOperator term) {
    return (row, terms, _) -> {
      double sum = 0;
      for (int k = 0; k < row.length; k++) {
        sum +=
            term.applyAsDouble(x.applyAsDouble(row[k]) * weight.applyAsDouble(terms[k].weight()));
      }
      return sum;
    };
  }

  /** With fp16 scales this is ggml's q8_1, whose sum of the unquantized x meets the zero points. */
  private static ModelKernel int8(int group, FloatType kept) {
    return int8(group, kept, code -> Math.clamp(Math.round(code), -127, 127));
  }

  private static ModelKernel int8(int group, FloatType kept, DoubleUnaryOperator rounding) {
    return (x, terms, _) -> {
      double total = 0;
      for (int start = 0; start < x.length; start += group) {
        int end = Math.min(start + group, x.length);
        float scale = largest(x, start, end) / 127;
        double products = 0;
        double sum = 0;
        for (int k = start; k < end; k++) {
          double code = scale == 0 ? 0 : rounding.applyAsDouble(x[k] / scale);
          products += code * terms[k].element() * terms[k].scale();
          sum += x[k];
        }
        double shift = terms[start].weight() - terms[start].element() * terms[start].scale();
        total += products * kept.round(scale) + (shift == 0 ? 0 : shift * kept.round(sum));
      }
      return total;
    };
  }

  private static ModelKernel e4m3(int group, boolean powerOfTwo) {
    return e4m3(group, powerOfTwo, 0);
  }

  /** With a floor of 1e-10 this is vLLM's quantizer for block-scaled fp8. */
  private static ModelKernel e4m3(int group, boolean powerOfTwo, float floor) {
    return (x, terms, _) -> {
      double total = 0;
      for (int start = 0; start < x.length; start += group) {
        int end = Math.min(start + group, x.length);
        double scale = Math.max(largest(x, start, end), floor) / 448;
        if (powerOfTwo) {
          scale = Math.scalb(1.0, Math.max(-127, Math.getExponent(Math.nextDown(scale)) + 1));
        }
        for (int k = start; k < end && scale > 0; k++) {
          double step = Math.scalb(1.0, Math.max(Math.getExponent(x[k] / scale), -6) - 3);
          double code = Math.min(448, Math.max(-448, Math.rint(x[k] / scale / step) * step));
          total += code * scale * terms[k].weight();
        }
      }
      return total;
    };
  }

  private static double tf32(double value) {
    return Float.intBitsToFloat(Float.floatToIntBits((float) value) >> 13 << 13);
  }

  private static float largest(float[] x, int start, int end) {
    float largest = 0;
    for (int k = start; k < end; k++) {
      largest = Math.abs(x[k]) > largest ? Math.abs(x[k]) : largest;
    }
    return largest;
  }

  private static String product(String format, String type) {
    return "\"format\": \"%s\", \"dtype\": \"%s\"".formatted(format, type);
  }

  private static String quantizer(String kind, Object group, String scales) {
    return "\"activations\": \"%s\", \"activation_group\": %s, \"activation_scales\": \"%s\""
            .formatted(kind, group, scales)
        + ANY;
  }

  static Stream<Arguments> kernels() {
    ModelKernel exact = losing(SAME, SAME, SAME);
    ModelKernel swallowing =
        (x, terms, product) -> {
          double sum = exact.dot(x, terms, product);
          return Double.isNaN(sum) ? 0 : sum;
        };
    String dense = product("dense", "f32");
    return Stream.of(
        Arguments.of(
            dense,
            "\"activations\": \"tf32\"",
            losing(CoarseContractTest::tf32, CoarseContractTest::tf32, SAME)),
        Arguments.of(dense, "\"activations\": \"f16\"", losing(F16::round, SAME, SAME)),
        Arguments.of(
            product("q4_0", "f32"),
            "\"activations\": \"bf16\"",
            losing(BF16::round, BF16::round, SAME)),
        Arguments.of(
            product("dense", "f16"), "\"products\": \"rounded\"", losing(SAME, SAME, F16::round)),
        Arguments.of(dense, "\"non_finite\": \"any\"", swallowing),
        Arguments.of(product("q4_0", "f32"), quantizer("int8", 32, "f16"), int8(32, F16)),
        Arguments.of(product("q4_k", "f32"), quantizer("int8", 32, "f16"), int8(32, F16)),
        Arguments.of(product("dense", "f16"), quantizer("int8", 64, "f32"), int8(64, F32)),
        Arguments.of(dense, quantizer("e4m3", 128, "f32"), e4m3(128, false)),
        Arguments.of(
            dense,
            quantizer("e4m3", 128, "f32") + ", \"activation_floor\": 1e-10",
            e4m3(128, false, 1e-10f)),
        Arguments.of(product("mxfp8", "bf16"), quantizer("e4m3", 32, "e8m0"), e4m3(32, true)));
  }

  private static Claim claim(String keys) {
    return Claim.parse("{\"computes\": {" + keys + "}}").withLimits(2, 512, 4);
  }

  private static FuzzReport fuzz(Claim claim, ModelKernel kernel) {
    Contract contract = claim.computes().getFirst().contract();
    try (Fuzzer fuzzer = Fuzzer.ofBackend(_ -> new Modelled(kernel, contract))) {
      return fuzzer.run(claim, FuzzOptions.ofCases(CASES).withSeed(1).withThreads(1), _ -> {});
    }
  }

  private static ModelKernel dropping(ModelKernel kernel, int term) {
    return (x, terms, product) -> {
      float[] rest = x.clone();
      if (term < x.length) {
        rest[term] = 0;
      }
      return kernel.dot(rest, terms, product);
    };
  }

  @ParameterizedTest(name = "{0}, {1}")
  @MethodSource("kernels")
  void passesOnceDeclared(String product, String keys, ModelKernel kernel) {
    Claim claim = claim(product + ", " + keys);
    FuzzReport report = fuzz(claim, kernel);
    assertThat(report.failures()).isEmpty();
    assertThat(report.verdict()).as("%s", report).isEqualTo(Verdict.PASS);
    Contract contract = claim.computes().getFirst().contract();
    assertThat(Contract.fromFields(contract.toFields())).isEqualTo(contract);
  }

  @ParameterizedTest(name = "{0}, {1}")
  @MethodSource("kernels")
  void failsUndeclaredAndTheHintNamesTheKeys(String product, String keys, ModelKernel kernel) {
    String hint = String.join("\n", fuzz(claim(product), kernel).failures().getFirst().patterns());
    assertThat(hint).contains("which " + keys.split(",", -1)[0]);
    String named = hint.substring(hint.indexOf("which ") + 6, hint.indexOf(" would allow"));
    if (!named.equals(keys)) {
      assertThat(fuzz(claim(product + ", " + named), kernel).failures()).as(named).isEmpty();
    }
  }

  @ParameterizedTest(name = "{0}, {1}")
  @MethodSource("kernels")
  void aDroppedTermStillFails(String product, String keys, ModelKernel kernel) {
    Claim claim = claim(product + ", " + keys);
    assertThat(fuzz(claim, dropping(kernel, 301)).verdict()).isEqualTo(Verdict.FAIL);

    Computes computes = claim.computes().getFirst();
    Product wide =
        Product.of(
            new Samples(1).weights(computes.format(), computes.type(), 4, 8192), computes.type());
    Verification sound = verify(wide, kernel, computes.contract());
    assertThat(sound.verdict()).as(sound.reason()).isEqualTo(Verdict.PASS);
    assertThat(verify(wide, dropping(kernel, 7001), computes.contract()).verdict())
        .isEqualTo(Verdict.FAIL);
  }

  @Test
  void aQuantizerDeclaredWithTheWrongGroupGetsTheRightOne() {
    String dense = product("dense", "f16") + ", ";
    FuzzReport report = fuzz(claim(dense + quantizer("int8", 32, "f32")), int8(128, F32));
    assertThat(String.join("\n", report.failures().getFirst().patterns()))
        .contains("in another way than is declared, which " + quantizer("int8", 128, "f32"));
  }

  private static String hints(String keys, ModelKernel kernel) {
    return String.join("\n", fuzz(claim(keys), kernel).failures().getFirst().patterns());
  }

  @Test
  void aFloorIsNotTakenForScalesInFp16() {
    assertThat(hints(product("dense", "bf16"), e4m3(128, false, 1e-10f)))
        .contains("\"activation_floor\"")
        .doesNotContain("\"f16\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"q5_k", "q4_1", "iq4_xs"})
  void aFaultyQuantizerIsNotTakenForNarrowSums(String format) {
    String keys = product(format, "f32") + ", " + quantizer("int8", 32, "f16");
    assertThat(hints(keys, int8(32, F16, code -> (int) (code + 0.5)))).doesNotContain("sums");
    assertThat(hints(keys, int8(32, F16, code -> Math.min(Math.round(code), 126))))
        .doesNotContain("sums");
  }

  @Test
  void aWrongFactorIsNotTakenForFlushing() {
    String keys = product("q4_1", "f32") + ", \"sums\": \"f16\", " + quantizer("int8", 32, "f16");
    assertThat(hints(keys, int8(32, F16, code -> Math.rint(code) * 127 / 128)))
        .doesNotContain("flushed");
  }

  /** As llama.cpp multiplies by q4_1 on a GPU. */
  @Test
  void scalesThatAreMultipliedInFp16GetAHintThatPasses() {
    ModelKernel kernel =
        (x, terms, _) -> {
          double total = 0;
          for (int start = 0; start < x.length; start += 32) {
            float scale = largest(x, start, start + 32) / 127;
            double products = 0;
            double sum = 0;
            for (int k = start; k < start + 32 && scale > 0; k++) {
              products += Math.rint(x[k] / scale) * terms[k].element();
              sum += x[k];
            }
            total += products * F16.round(F16.round(scale) * terms[start].scale());
            total += F16.round(F16.round(sum) * terms[start].offset());
          }
          return total;
        };
    String product = product("q4_1", "f32");
    String quantizer = quantizer("int8", 32, "f16");
    String sums = "\"sums\": \"f16\"";
    assertThat(hints(product, kernel)).contains(quantizer + ", " + sums);
    assertThat(hints(product + ", " + quantizer, kernel)).contains("in fp16, which " + sums);
    assertThat(fuzz(claim(String.join(", ", product, quantizer, sums)), kernel).verdict())
        .isEqualTo(Verdict.PASS);
  }

  /** One scale for a row of x and one for a row of weights, with the codes summed as integers. */
  private static ModelKernel summingCodes(LongUnaryOperator wrap) {
    return (x, terms, _) -> {
      float scale = largest(x, 0, x.length) / 127;
      long sum = 0;
      for (int k = 0; k < x.length && scale > 0; k++) {
        sum += Math.clamp(Math.round(x[k] / scale), -127, 127) * (long) terms[k].element();
      }
      return wrap.applyAsLong(sum) * (double) scale * terms[0].scale();
    };
  }

  @Test
  void anIntegerSumThatOverflowsOnlyAtTheLongestRowsFails() {
    Claim claim =
        Claim.parse(
                "{\"computes\": {"
                    + product("int8", "f32")
                    + ", \"group\": \"K\", "
                    + quantizer("int8", "\"K\"", "f32")
                    + "}}")
            .withLimits(1, 1 << 18, 8);
    assertThat(fuzz(claim, summingCodes(sum -> sum)).verdict()).isEqualTo(Verdict.PASS);
    FuzzReport report = fuzz(claim, summingCodes(sum -> (int) sum));
    assertThat(report.verdict()).isEqualTo(Verdict.FAIL);
    assertThat(String.join("\n", report.failures().getFirst().patterns()))
        .contains("as if an integer sum overflowed");
  }

  @Test
  void narrowSumsAreNotAskedForTheLargestCodes() {
    Claim claim =
        Claim.parse(
                "{\"computes\": {"
                    + product("q8_0", "f32")
                    + ", \"sums\": \"f22\", "
                    + quantizer("int8", 32, "f32")
                    + "}}")
            .withLimits(1, 1 << 16, 8);
    assertThat(fuzz(claim, int8(32, F32)).gaps()).noneMatch(line -> line.contains("largest codes"));
  }

  @Test
  void xThatArrivesQuantizedCannotBeQuantizedAgain() {
    String keys =
        product("int8", "f16")
            + ", \"group\": \"K\", \"x_format\": \"int8\", \"x_group\": 32, "
            + quantizer("int8", 32, "f32");
    assertThatThrownBy(() -> claim(keys))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("leave out activations");
  }

  private static Verification verify(Product product, ModelKernel kernel, Contract contract) {
    return new Verifier(new Modelled(kernel, contract), 1, 1)
        .verify(product, List.of(), List.of(1))
        .getFirst();
  }
}
