package assay.golden.internal.shrink;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Claim;
import assay.files.Computes;
import org.junit.jupiter.api.Test;

class EmulationTest {
  /** A kernel.json with both x_format and activations is refused. */
  @Test
  void noHintNarrowsAnXThatArrivesQuantized() {
    Computes computes =
        Claim.parse(
                """
                {"computes": {"format": "fp8", "dtype": "bf16", "scale_dtype": "f32", "group": 128,
                              "x_format": "fp8", "x_group": 128, "weights": "exact"}}
                """)
            .computes()
            .getFirst();
    assertThat(Emulation.all(computes.types(), computes.contract()).stream().map(Emulation::hint))
        .contains("scales look rounded to bf16, which \"weights\": \"rounded\" would allow")
        .noneMatch(hint -> hint.contains("\"activations\""));
  }
}
