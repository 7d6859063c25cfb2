package assay.simulator.internal.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.device.DeviceLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceFileTest {
  /** Users have such files, so it must stay readable as it is. */
  private static final Path VERSION_1 =
      Path.of("src/test/resources/assay/simulator/device-v1.json");

  @TempDir Path folder;

  @Test
  void aFileOfVersionOneIsReadAndWrittenBack() throws IOException {
    DeviceFile device = DeviceFile.find(VERSION_1.toString());
    assertThat(device.limits()).isEqualTo(new DeviceLimits("Sample GPU", 86, 64, 101_376));
    assertThat(device.get(Parameter.DRAM_GB_PER_S)).isEqualTo(700);
    Path copy = Files.writeString(folder.resolve("copy.json"), device.text());
    assertThat(DeviceFile.find(copy.toString())).isEqualTo(device);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "version": 1 | "version": 2, "new": {"a": []} | version 2, and this Assay reads only version 1
          "version": 1, | '' | lacks 'version'
          "version": 1 | "version": 1, "version": 1 | has 'version' twice
          "version": 1 | "version": 1, "clock": 2 | unknown key 'clock'
          "version": 1, | "version": 1 | :3: cannot be read
          : 64, | : 64.5, | 'multiprocessors' must be a whole number
          per_s": 700 | per_s": 0 | 'dram_gb_per_s' must be a number from
          per_s": 700 | per_s": 1e999 | 'dram_gb_per_s' must be a number from
          per_s": 700 | per_s": "fast" | 'dram_gb_per_s' must be a number from
          { | [ | one JSON object
          """,
      quoteCharacter = '`')
  void aBadFileGetsOneMessage(String from, String to, String cause) throws IOException {
    String text = Files.readString(VERSION_1).replace(from, to.replace("''", ""));
    Path file = Files.writeString(folder.resolve("gpu.json"), text);
    assertThatThrownBy(() -> DeviceFile.find(file.toString()))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(file.toString())
        .hasMessageContaining(cause);
  }
}
