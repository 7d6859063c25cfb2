package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.FloatType;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files as editors and scripts leave them give the clean files' result. */
class MessyFilesTest {
  private static final String MESSY =
      """
      {
        // Written by hand, in Zürich.
        "PTX": ".\\\\gemv.ptx",
        "entry": "gemv(const half*, const half*, half*, int, int)",
        "computes": {"Format": "DENSE", "dtype": "TYPE", "sums": "float32",},
        "grid": ["N", "M"], /* z is 1 */
        "block": ["32", 4.0, "1"],
        "args": ["x", "weight", "y", "I32:K", "int32: N",],
      }
      """;

  @TempDir Path folder;

  private Path kernel;
  private Path input;

  @BeforeEach
  void copyTheTutorial() throws IOException {
    kernel = Checkout.copy(Checkout.TUTORIAL.resolve("fixed"), folder.resolve("my kernel"));
    input =
        StoredCase.write(folder.resolve("in"), StoredCase.DENSE, FloatType.F16, 2, 131, 3).file();
  }

  private Outcome launch(String out) {
    return Outcome.of(
        "sim", kernel, "--in", input, "--unwritten", "y", "--out", folder.resolve(out));
  }

  @ParameterizedTest
  @CsvSource({"UTF-8, fp16", "UTF-16LE, Float16", "UTF-16BE, HALF"})
  void aMessyKernelRunsAsTheCleanOneDoes(Charset encoding, String dtype) throws IOException {
    String clean = launch("clean").expect(0).out();
    Path ptx = kernel.resolve("gemv.ptx");
    String code = Files.readString(ptx) + ".visible .entry other() { ret; }\n\0";
    Files.writeString(ptx, "\uFEFF" + code.replace("\n", "\r\n"), encoding);
    Files.writeString(
        kernel.resolve("kernel.json"),
        "\uFEFF" + MESSY.replace("TYPE", dtype).replace("\n", "\r\n"),
        encoding);
    assertThat(launch("messy").expect(0).out()).isEqualTo(clean);
    assertThat(folder.resolve("messy")).hasSameBinaryContentAs(folder.resolve("clean"));
  }

  @Test
  void aWrongEntryGetsTheNearName() throws IOException {
    Path json = kernel.resolve("kernel.json");
    Files.writeString(json, Files.readString(json).replace("\"gemv\"", "\"gemm\""));
    launch("out").expectRefusal(2, "kernel.json: entry", "did you mean 'gemv'?");
  }

  @ParameterizedTest
  @CsvSource({"model.onnx", "model.safetensors", "model.gguf"})
  void aGitLfsPointerIsNamedAsAFileAndInItsFolder(String name) throws IOException {
    Path model = Files.createDirectory(folder.resolve("model"));
    Files.writeString(
        model.resolve(name), "version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\n");
    Outcome.of("verify", model).expectRefusal(2, name, "Git LFS pointer");
    Outcome.of("verify", model.resolve(name)).expectRefusal(2, name, "git lfs pull");
  }
}
