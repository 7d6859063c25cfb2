package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.internal.TensorFile;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JudgeCommandTest {
  @TempDir Path folder;
  private StoredCase stored;

  @BeforeEach
  void writeCase() {
    stored =
        StoredCase.write(
            folder.resolve("case.safetensors"), StoredCase.DENSE, FloatType.F16, 1, 1024, 64);
  }

  private Outcome judge(Tensor y) {
    Path file = folder.resolve("y.npy");
    TensorFile.write(file, "y", y);
    return Outcome.of("judge", stored.file(), "--y", file);
  }

  @Test
  void passesTheRightOutputInAnyWidthOfFile() {
    assertThat(
            Outcome.of("judge", stored.file(), "--json").expect(0).json().get("verdict").asString())
        .isEqualTo("pass");
    judge(stored.y().convert(FloatType.F32).reshape(Shape.of(64))).expect(0);
  }

  @Test
  void failsOneNan() {
    stored.y().setDouble(17, Double.NaN);
    assertThat(judge(stored.y()).expect(1).out()).contains("1 of 64 outputs", "y[0, 17] is NaN");
  }

  @Test
  void failsTwoSwappedColumns() {
    long third = stored.y().getBits(3);
    stored.y().setBits(3, stored.y().getBits(4));
    stored.y().setBits(4, third);
    assertThat(judge(stored.y()).expect(1).out()).contains("2 of 64 outputs");
  }

  @Test
  void failsADroppedLastTerm() {
    Tensor y = new DroppingBackend().prepare(stored.product()).multiply(stored.input());
    assertThat(judge(y).expect(1).out()).startsWith("FAIL");
  }

  @Test
  void cannotTellWhenZerosWouldPass() {
    assertThat(Outcome.of("judge", stored.file(), "--sums", "f16").expect(3).out())
        .contains("zeros would pass");
    Outcome.of("judge", stored.file(), "--sums", "f16", "--depth", "K / 256 + 7").expect(0);
  }

  @Test
  void refusesAnOutputOfAnotherShape() {
    judge(stored.y().reshape(Shape.of(8, 8))).expectRefusal(2, "y.npy", "[8, 8]", "[1, 64]");
  }
}
