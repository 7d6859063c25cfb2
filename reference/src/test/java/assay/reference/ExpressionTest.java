package assay.reference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "(N + 3) / 4; 3",
        "K % 32 == 0 && M <= 2; 1",
        "2 + 3 * 4 << 1; 28",
        "1 | 2 ^ 3 & 1; 3",
        "-7 / 2; -3",
        "-7 % 2; -1",
        "10 - 3 - 2; 5",
        "M > 1 ? N > 20 ? 1 : 2 : 3; 2",
        "min(K, 0x20, max(M, N)); 10",
        "!M + ~0; -1",
        "010 + 5ull; 13",
        "M == 2 || 1 / 0; 1",
        "K * 4294967296; 274877906944"
      })
  void evaluatesAsC(String text, long value) {
    assertThat(Expression.parse(text).evaluate(2, 64, 10)).isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {"K +; column 4", "(K; ')'", "k; 'k'", "K 2; an operator", "1.5; '.'", "min(K); ','"})
  void namesWhatIsWrong(String text, String cause) {
    assertThatThrownBy(() -> Expression.parse(text))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"K / (M - 2)", "K << 60", "1 << -1", "9223372036854775807 + M"})
  void refusesUndefinedArithmetic(String text) {
    assertThatThrownBy(() -> Expression.parse(text).evaluate(2, 64, 10))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("M = 2, K = 64, N = 10");
  }

  @Test
  void refusesDeepNesting() {
    assertThatThrownBy(() -> Expression.parse("(".repeat(900) + "1" + ")".repeat(900)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("nest");
  }

  /** {@code -Dassay.mutations} and {@code -Dassay.seed} make it longer, as for the readers. */
  @Test
  void damagedExpressionsHaveAValueOrAreBadInput() {
    var random = new SplittableRandom(Long.getLong("assay.seed", 1));
    String whole = "M > 1 && ! ( K % 32 ) ? min ( N << 2 , 0x20u , - K ) : ( N + 3 ) / ~ 4 * K";
    List<String> tokens = List.of(whole.split(" ", -1));
    List<String> odd = List.of("", "0", "0x", "08", "64", "9223372036854775807", "1e9", "\0", "٣");
    int evaluated = 0;
    int mutations = 500 * Integer.getInteger("assay.mutations", 10);
    for (int i = 0; i < mutations; i++) {
      var mutant = new ArrayList<>(tokens);
      for (int changes = random.nextInt(3); changes >= 0; changes--) {
        List<String> source = random.nextBoolean() ? tokens : odd;
        mutant.set(random.nextInt(tokens.size()), source.get(random.nextInt(source.size())));
      }
      String text = String.join(random.nextBoolean() ? " " : "", mutant).strip();
      try {
        Expression.parse(text).evaluate(random.nextInt(3), 32, random.nextLong());
        evaluated++;
      } catch (BadInputException e) {
        assertThat(e).hasMessageContaining(text);
      }
    }
    assertThat(evaluated).isBetween(mutations / 100, mutations / 2);
  }

  @Test
  void randomTextIsAnExpressionOrBadInput() {
    var random = new SplittableRandom(1);
    String alphabet = "MKN019x()+-*/%<>=!&|?:, m~\n";
    int parsed = 0;
    for (int i = 0; i < 20_000; i++) {
      var text = new StringBuilder();
      random
          .ints(random.nextInt(8), 0, alphabet.length())
          .forEach(c -> text.append(alphabet.charAt(c)));
      try {
        Expression.parse(text.toString()).evaluate(1, 2, 3);
        parsed++;
      } catch (BadInputException e) {
        assertThat(e).hasMessageContaining(text.toString().strip());
      }
    }
    assertThat(parsed).isBetween(100, 10_000);
  }
}
