package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kernels whose errors the bound of fp16 sums covers, although their sums are not fp16. */
class HintsTest {
  @TempDir Path out;

  private String fuzz(Path kernel) {
    return Outcome.of("fuzz", kernel, "--cases", 200, "--out", out).expect(1).out();
  }

  @Test
  void tritonsDefaultDotIsNamedAsTf32() {
    assertThat(fuzz(Checkout.conformance("field/kernels/tf32-dot/kernel.json")))
        .contains("x and weights look cut to tf32")
        .doesNotContain("sums look like");
  }

  @Test
  void tritonsDefaultDotPassesOnceTf32IsDeclared() {
    Path kernel = Checkout.conformance("field/kernels/tf32-dot/kernel.json");
    Outcome.of("fuzz", kernel, "--cases", 40, "--activations", "tf32", "--out", out).expect(0);
  }

  @Test
  void aQuantizerThatDividesByZeroShrinksToItsNan() {
    assertThat(fuzz(Checkout.conformance("field/kernels/act-quant-zero-block/kernel.json")))
        .contains("is NaN", "a group of x that is all zeros");
    Path twin = Checkout.conformance("field/kernels/act-quant-zero-block-fixed/kernel.json");
    Outcome.of("fuzz", twin, "--cases", 100, "--out", out).expect(0);
  }

  @Test
  void aTruncatedOutputIsNamedAsThat() {
    assertThat(fuzz(Checkout.ROOT.resolve("zoo/faulty/output-truncated/kernel.json")))
        .contains("outputs look truncated")
        .doesNotContain("sums look like");
  }
}
