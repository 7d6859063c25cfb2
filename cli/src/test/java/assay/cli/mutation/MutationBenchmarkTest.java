package assay.cli.mutation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("sweep")
class MutationBenchmarkTest {
  @Test
  void stillDrawsEveryMutantThatHasALabel() throws IOException {
    var benchmark = new MutationBenchmark();
    assertThat(Mutator.draw(benchmark.kernels(), benchmark.count, benchmark.seed))
        .extracting(Mutant::key)
        .containsAll(MutationBenchmark.labels().keySet());
  }
}
