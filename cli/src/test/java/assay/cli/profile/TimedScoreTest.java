package assay.cli.profile;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Estimate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TimedScoreTest {
  @Test
  void theBenchmarkScoresErrorsAndOnlyPairsThatDiffer() {
    var score =
        new TimedScore(
            List.of(
                point("a", 10, 12), point("b", 11, 11), point("c", 20, 11.5), point("d", 40, 44)));
    assertThat(score.error(0.5)).isBetween(0.099, 0.101);
    assertThat(score.error(0.9)).isBetween(0.424, 0.426);
    assertThat(score.order((_, _) -> true)).isEqualTo(new TimedScore.Order(4, 5));
    assertThat(score.order("a", "c")).isEqualTo(new TimedScore.Order(0, 1));
  }

  private static TimedScore.Point point(String kernel, double measured, double estimated) {
    return new TimedScore.Point(
        kernel + " | 64x8 | 1", measured, new Estimate("", estimated, Map.of()));
  }
}
