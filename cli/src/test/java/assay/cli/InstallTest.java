package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a new machine meets. {@code scripts/check-install} has the parts that need a build. */
class InstallTest {
  private static final Path MODEL = Checkout.ONNX.resolve("gemm-row-c");

  @TempDir Path folder;

  @Test
  void theLauncherTakesAJdk25OrSaysHowToGetOne() throws IOException, InterruptedException {
    // In this copy, the usual places are inside the temporary folder.
    String script =
        Files.readString(Checkout.ROOT.resolve("scripts/find-jdk"))
            .replaceAll(" /(usr|opt|Library)/", " \"\\$HOME\"/$1/");
    var command = List.of("env", "-i", "PATH=/none", "HOME=" + folder, "/bin/sh", "-c", script);
    jdk("usr/lib/jvm/old", "17.0.15");
    Outcome.ofCommand(folder, command).expectRefusal(3, "no JDK 25", "adoptium.net", "JAVA25_HOME");
    Path home = jdk(".sdkman/candidates/java/a b", "25-ea");
    assertThat(Outcome.ofCommand(folder, command).expect(0).out()).isEqualTo(home + "\n");
  }

  private Path jdk(String place, String version) throws IOException {
    Path bin = Files.createDirectories(folder.resolve(place).resolve("bin"));
    assertThat(Files.createFile(bin.resolve("javac")).toFile().setExecutable(true)).isTrue();
    Files.writeString(bin.resolveSibling("release"), "JAVA_VERSION=\"" + version + "\"\n");
    return folder.resolve(place);
  }

  @Test
  void aBackendIsFoundInAUsersJar() throws IOException {
    Path sources = Checkout.ROOT.resolve("examples/java/src/main");
    Path classes = Checkout.copy(sources.resolve("resources"), folder.resolve("classes"));
    var javac = new ArrayList<>(List.of("-proc:none", "-d", classes.toString()));
    javac.addAll(List.of("-cp", System.getProperty("java.class.path")));
    Checkout.filesIn(sources.resolve("java")).forEach(file -> javac.add(file.toString()));
    tool("javac", javac);
    Path jar = folder.resolve("my kernel.jar");
    tool("jar", List.of("-cf", jar.toString(), "-C", classes.toString(), "."));

    Outcome.of("verify", MODEL, "--backend", "mine").expectRefusal(2, "unknown backend 'mine'");
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try {
      assertThat(Outcome.of("verify", MODEL, "--jar", jar, "--backend", "mine").expect(0).out())
          .contains("my_gemv");
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  private static void tool(String name, List<String> arguments) {
    ToolProvider tool = ToolProvider.findFirst(name).orElseThrow();
    assertThat(tool.run(System.out, System.err, arguments.toArray(String[]::new))).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "ver, verify",
    "fuzz --kee, --keep-going",
    "profile la, latency",
    "judge --weights ex, exact",
    "verify --backend cu, cuda",
    "golden --dtype b, bf16",
    "golden --format nv, nvfp4"
  })
  void bashCompletes(String typed, String completed) throws IOException, InterruptedException {
    Path script = Files.writeString(folder.resolve("assay"), Outcome.of("completion").out());
    String pressTab =
        """
        source "$0"; COMP_LINE="assay $1"; COMP_WORDS=($COMP_LINE)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_assay; echo "${COMPREPLY[@]}"
        """;
    var command = List.of("bash", "-c", pressTab, script.toString(), typed);
    assertThat(Outcome.ofCommand(folder, command).out().strip()).isEqualTo(completed);
  }

  @Test
  void aMisspeltWordGetsTheNearOne() {
    Outcome.of("verfy").expectRefusal(2, "did you mean 'verify'?");
    Outcome.of("fuzz", "--sedd", "1").expectRefusal(2, "did you mean '--seed'?");
    assertThat(Outcome.of("--version").expect(0).out()).startsWith("assay ");
  }
}
