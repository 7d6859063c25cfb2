package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.search.TensorFile;
import assay.reference.Tensor;
import assay.reference.format.Format;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class GoldenCommandTest {
  @TempDir Path folder;

  @Test
  void casesOfEveryFamilyAreRepeatableAndHoldTheCpuToTheirBounds() {
    JsonNode cases =
        Outcome.of("golden", "--out", folder.resolve("a"), "--bias", "--json")
            .expect(0)
            .json()
            .get("cases");
    Outcome.of("golden", "--out", folder.resolve("b"), "--bias").expect(0);
    assertThat(cases.findValuesAsString("format"))
        .containsAll(Format.all().stream().map(Format::id).toList());
    for (String name : cases.findValuesAsString("file")) {
      Path file = folder.resolve("a").resolve(name);
      assertThat(file).hasSameBinaryContentAs(folder.resolve("b").resolve(name));
      Outcome.of("judge", file).expect(0);
      Path out = folder.resolve("y.npy");
      Outcome.of("run", file, "--out", out).expect(0);
      Tensor y = TensorFile.read(out, "y");
      Tensor expected = TensorFile.read(file, "expected");
      Tensor bound = TensorFile.read(file, "bound");
      for (long i = 0; i < y.count(); i++) {
        assertThat(Math.abs(y.getDouble(i) - expected.getDouble(i)))
            .as(name)
            .isLessThanOrEqualTo(bound.getDouble(i));
      }
    }
  }

  @Test
  void aCaseKeepsItsContract() {
    Outcome.of(
            "golden",
            "--out",
            folder,
            "--format",
            "dense",
            "--dtype",
            "fp16",
            "--m",
            1,
            "--k",
            2048,
            "--n",
            8,
            "--cases",
            1,
            "--sums",
            "f16")
        .expect(0);
    JsonNode ruling =
        Outcome.of("judge", folder.resolve("000-dense-f16-m1-k2048-n8.safetensors"), "--json")
            .expect(0)
            .json();
    assertThat(ruling.get("contract").get("sums").asString()).isEqualTo("f16");
  }

  @Test
  void aFileInTheFoldersPlaceIsNamed() throws IOException {
    Path file = Files.createFile(folder.resolve("cases"));
    Outcome.of("golden", "--out", file).expectRefusal(2, "cannot write", "cases is in the way");
  }

  @Test
  void refusesWhatNoFormatHas() {
    Outcome.of("golden", "--out", folder, "--format", "nbits", "--bits", 5)
        .expectRefusal(2, "--bits");
    Outcome.of("golden", "--out", folder, "--format", "mxfp4", "--k", 48)
        .expectRefusal(2, "multiple of 32");
  }
}
