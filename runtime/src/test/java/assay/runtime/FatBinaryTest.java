package assay.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.runtime.internal.image.FatBinary;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FatBinaryTest {
  @ParameterizedTest
  @ValueSource(strings = {"none", "speed", "size"})
  void takesTheNewestPtxThatTheGpuRuns(String compression) throws IOException {
    byte[] image = read(compression);
    assertThat(FatBinary.ptx(image, 89)).contains(".target sm_80\n");
    assertThat(FatBinary.ptx(image, 90))
        .contains(".target sm_90a\n")
        .isEqualTo(FatBinary.ptx(read("none"), 90));
    assertThat(FatBinary.ptx(image, 91)).contains(".target sm_80\n");
    assertThatThrownBy(() -> FatBinary.ptx(image, 75))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContainingAll("PTX for compute_80", "code=compute_75");
  }

  @Test
  void imageCutShortIsBadInput() throws IOException {
    byte[] image = read("size");
    assertThatThrownBy(() -> FatBinary.ptx(Arrays.copyOf(image, image.length / 2), 90))
        .isInstanceOf(BadInputException.class);
  }

  private static byte[] read(String name) throws IOException {
    return Files.readAllBytes(Programs.resource(name + ".fatbin"));
  }
}
