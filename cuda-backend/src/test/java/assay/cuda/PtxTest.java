package assay.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The committed PTX against its sources, with no nvcc. */
class PtxTest {
  private static final Path MAIN =
      Path.of(System.getProperty("assay.root", ".."), "cuda-backend/src/main");
  static final Path SOURCES = MAIN.resolve("cuda");
  static final Path PTX = MAIN.resolve("resources/assay/cuda/ptx");

  @Test
  void everyModuleWasCompiledFromTodaysSourcesAndFlags()
      throws IOException, NoSuchAlgorithmException {
    List<String[]> entries =
        Files.readAllLines(SOURCES.resolve("modules.txt")).stream()
            .filter(line -> !line.startsWith("#"))
            .map(line -> line.split(" ", 2))
            .toList();
    var expected = new ArrayList<Path>();
    for (String[] module : entries.subList(1, entries.size())) {
      var digest = MessageDigest.getInstance("SHA-256");
      String command = entries.getFirst()[1] + " " + module[1] + "\n";
      digest.update(command.getBytes(StandardCharsets.UTF_8));
      for (String source : withIncludes(module[1].split(" ", 2)[0])) {
        digest.update(Files.readAllBytes(SOURCES.resolve(source)));
      }
      Path ptx = PTX.resolve(module[0] + ".ptx");
      assertThat(Files.readAllLines(ptx).getFirst())
          .as("%s is older than its sources: run scripts/compile-kernels", ptx.getFileName())
          .endsWith(HexFormat.of().formatHex(digest.digest()));
      expected.add(ptx);
    }
    assertThat(list(PTX, "")).isNotEmpty().containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void modulesLoadWithAnyCuda12DriverAndLeaveNoRoundingToTheAssembler() throws IOException {
    for (Path ptx : list(PTX, ".ptx")) {
      String target = ptx.toString().endsWith("_hopper.ptx") ? "sm_90a" : "sm_80";
      assertThat(Files.readString(ptx))
          .as("%s", ptx.getFileName())
          .contains(".version 8.0\n.target " + target + "\n")
          .doesNotContainPattern("\\b(add|sub|mul|mad)\\.b?f(16|32)")
          .doesNotContain(".ftz", ".approx", ".file", ".local");
    }
  }

  /** The simulator takes a kernel that never waits to start late, so it would see no race. */
  @Test
  void aKernelThatLetsTheNextStartEarlyWaitsItself() throws IOException {
    for (Path ptx : list(PTX, ".ptx")) {
      for (String entry : Files.readString(ptx).split("\\.entry ", -1)) {
        if (entry.contains("griddepcontrol.launch_dependents")) {
          assertThat(entry.contains("griddepcontrol.wait"))
              .as("%s in %s", entry.lines().findFirst().orElseThrow(), ptx.getFileName())
              .isTrue();
        }
      }
    }
  }

  private static SortedSet<String> withIncludes(String source) throws IOException {
    var all = new TreeSet<>(List.of(source));
    Matcher include =
        Pattern.compile("#include \"(.*)\"").matcher(Files.readString(SOURCES.resolve(source)));
    while (include.find()) {
      all.addAll(withIncludes(include.group(1)));
    }
    return all;
  }

  static List<Path> list(Path folder, String suffix) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    }
  }
}
