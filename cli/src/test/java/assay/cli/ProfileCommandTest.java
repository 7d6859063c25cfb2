package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

@Tag("sweep")
class ProfileCommandTest {
  @Test
  void aCaseOnTheCpuIsMeasuredAndNamesItsKernel() {
    JsonNode result = profile("case --format nbits --bits 8 --k 64 --n 8 --json").expect(0).json();
    assertThat(result.get("microseconds").asDouble()).isPositive();
    assertThat(result.get("estimated").asBoolean()).isFalse();
    assertThat(result.get("checked").asBoolean()).isTrue();
    assertThat(result.get("kernel").asString()).isNotEmpty();
    assertThat(result.get("bits").asInt()).isEqualTo(8);
    assertThat(result.get("group").asInt()).isEqualTo(32);
    assertThat(result.has("read_floor_microseconds")).isFalse();
  }

  @Test
  void latencyListsEachShapeAndItsMean() {
    JsonNode report =
        profile("latency --backend cpu --format affine --shapes 64x8 --m 2 --experts 3 --json")
            .expect(0)
            .json();
    JsonNode result = report.get("results").get(0);
    assertThat(result.get("matrices").asInt()).isEqualTo(3);
    assertThat(result.get("group").asInt()).isEqualTo(64);
    assertThat(report.get("geometric_means").get(0).get("microseconds").asDouble())
        .isCloseTo(result.get("microseconds").asDouble(), within(0.002));
  }

  @Test
  void latencyTakesTheUsualFormatForEachValueOfAList() {
    JsonNode report =
        profile(
                "latency --backend ticking --format nbits,affine --bits 4,8 --shapes 64x2 --m 2 --json")
            .expect(0)
            .json();
    for (String list : List.of("results", "geometric_means")) {
      assertThat(report.get(list))
          .extracting(
              one -> one.get("format").asString() + one.get("bits") + "/" + one.get("group"))
          .containsExactlyInAnyOrder("nbits4/32", "nbits8/32", "affine4/64", "affine8/64");
    }
  }

  @Test
  void aSweepHoldsTheTunedChoiceAgainstBothPaths() {
    JsonNode results =
        profile(
                "sweep --backend ticking --shapes 32x2 --m 2,100 --bits 4 --group 32 --dtype f16"
                    + " --zero-points none --all-paths --json")
            .expect(0)
            .json()
            .get("results");
    for (JsonNode result : results) {
      assertThat(result.get("paths").get("nbits_small_m").asDouble()).isEqualTo(10);
      assertThat(result.get("paths").get("dequantize_gemm").asDouble()).isEqualTo(20);
      assertThat(result.get("tuned_over_best").asDouble()).isEqualTo(1);
    }
    assertThat(results).hasSize(2);
  }

  @Test
  void theSimulatorEstimatesADecoderSizedCallAndNamesItsLimit() {
    String call = "case --backend sim --bits 8 --k 4096 --n 4096 --json";
    JsonNode result = profile(call).expect(0).json();
    assertThat(result.get("estimated").asBoolean()).isTrue();
    assertThat(result.get("checked").asBoolean()).isFalse();
    assertThat(result.get("kernel").asString()).isEqualTo("nbits_gemv");
    assertThat(result.get("limit").asString()).isEqualTo("dram");
    double time = result.get("microseconds").asDouble();
    // 18.3 MB, at between half and all of the H100's 3.35 TB/s.
    assertThat(time).isBetween(5.4, 10.9);
    for (String slower : List.of(" --option overlap=false", " --m 16")) {
      assertThat(profile(call + slower).json().get("microseconds").asDouble()).isGreaterThan(time);
    }
    assertThat(profile(call + " --device h200").json().get("microseconds").asDouble())
        .isLessThan(time);
  }

  @Test
  void everyFigureOfTheSimulatorIsLabelled() {
    for (String command : List.of("latency", "sweep")) {
      String words = command + " --backend sim --format mxfp4 --dtype f16 --shapes 128x16 --m 2";
      assertThat(profile(words).expect(0).out().lines())
          .hasSize(3)
          .allMatch(line -> line.contains("estimate"));
    }
  }

  @Test
  void theTunerWorksFromEstimates() {
    // The built-in cap would dequantize here, and on the simulator no cuBLAS follows that.
    String call = "case --backend sim --m 120 --k 512 --n 256 --json";
    assertThat(profile(call).json().get("kernel").asString()).isEqualTo("dequantize_gemm");
    assertThat(profile(call + " --tune-small-m").json().get("kernel").asString())
        .isEqualTo("nbits_small_m");
  }

  @Test
  void aWrongKernelIsNotTimed() {
    profile("case --backend dropping --format dense --k 64 --n 8")
        .expectRefusal(1, "short_loop", "was not timed");
    profile("sweep --backend dropping --shapes 64x8 --json").expect(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "'' | case, latency, sweep or step",
        "case --k 0 --n 8 | --k must be at least 1",
        "case --format mxfp4 --k 33 --n 8 | multiple of 32",
        "case --bits 4,8 --k 64 --n 8 | one value",
        "case --k 9999999 --n 9999999 | at most",
        "case --k 64 --n 8 --m 2000000000 | too large",
        "case --k 64 --n 8 --device h200 | --device is for --backend sim",
        "latency --shapes 64by8 | like 4096x1024"
      })
  void badUsageIsNamed(String words, String cause) {
    profile(words).expectRefusal(2, cause);
  }

  private static Outcome profile(String words) {
    return Outcome.of((Object[]) ("profile " + words).strip().split(" ", -1));
  }
}
