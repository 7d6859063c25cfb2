package assay.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClaimTest {
  private static List<Computes> parse(String keys) {
    return Claim.parse("{computes: {" + keys + "}}").computes();
  }

  @Test
  void listsOfTypesMultiplyAndOnlyGathersHaveAbsentExperts() {
    assertThat(
            parse(
                "format: 'dense', dtype: 'half', y_dtype: ['f16', 'float32'], batch: ['none', 'gather'], absent_expert: 'zero'"))
        .map(Computes::toString)
        .containsExactly(
            "dense f16",
            "dense f16, gather, absent experts zero",
            "dense f16, dtype f16, y_dtype f32",
            "dense f16, dtype f16, y_dtype f32, gather, absent experts zero");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "x_format: 'fp8' | x_format needs x_group",
        "x_group: 32 | x_group needs x_format",
        "x_format: 'int8', x_group: 0 | x_group is 0",
        "x_format: 'int8', x_group: 'K', x_dtype: 'f16' | give only one",
        "scale_dtype: 'f32' | dense has no f32 scales",
        "absent_expert: 'zero' | absent_expert needs batch gather"
      })
  void keysThatDoNotGoTogetherAreRefused(String keys, String message) {
    assertThatThrownBy(() -> parse("format: 'dense', dtype: 'f16', " + keys))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }
}
