package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CalibrateCommandTest {
  private static final String HEAD = "assay-measurements\t1\ndevice\tGPU\tsm_80\t108\t166912\n";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ments\t1 | ments\t2 | version 2",
        "sm_80 | 80 | times.tsv:2: expected the device",
        "1.5 | 0.000 | times.tsv:3: expected a name",
        "1.5 | 2.5 | a fit needs half"
      })
  void badMeasurementsAreNamedAndNothingIsWritten(String from, String to, String cause)
      throws IOException {
    Path times =
        Files.writeString(folder.resolve("times.tsv"), (HEAD + "a\t1.5\n").replace(from, to));
    Path out = folder.resolve("gpu.json");
    Outcome.of("calibrate", "--from", times, "--out", out).expectRefusal(2, "times.tsv", cause);
    assertThat(out).doesNotExist();
  }

  @Test
  void badUsageIsRefusedBeforeAnyWork() {
    Outcome.of("calibrate").expectRefusal(2, "--out, --save or both");
    Outcome.of("calibrate", "--from", "a", "--out", folder).expectRefusal(2, "cannot write");
    Outcome.of("calibrate", "--from", "a").expectRefusal(2, "--from needs --out");
    Outcome.of("calibrate", "--from", "a", "--save", "b").expectRefusal(2, "nothing for --save");
    Outcome.of("calibrate", "--save", "a", "--out", "./a").expectRefusal(2, "would overwrite");
  }
}
