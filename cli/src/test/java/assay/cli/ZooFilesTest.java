package assay.cli;

import static assay.cli.ZooEntry.ZOO;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The zoo's committed files against its sources, with no nvcc. */
class ZooFilesTest {
  private static final String STALE = "%s is older than its sources: run scripts/zoo.py compile";
  private static final Path SOURCES = ZOO.resolve("src");

  @Test
  void everyKernelWasCompiledFromTodaysManifestAndSources() throws Exception {
    assertThat(Files.readAllLines(ZOO.resolve("index.tsv")).getFirst())
        .as(STALE, "index.tsv")
        .contains(hash(ZOO.resolve("manifest.toml")));
    for (ZooEntry entry : ZooEntry.all()) {
      String[] stamp =
          Files.readAllLines(entry.folder().resolve("kernel.ptx")).getFirst().split(" ", 5);
      assertThat(stamp[1])
          .as(STALE, entry)
          .isEqualTo(hash(SOURCES.resolve(stamp[3]), SOURCES.resolve("common.cuh")));
    }
  }

  @Test
  void everyFaultyKernelDiffersFromItsSoundOne() throws IOException {
    assertThat(ZooEntry.sound()).hasSizeGreaterThanOrEqualTo(12);
    assertThat(ZooEntry.faulty()).hasSizeGreaterThanOrEqualTo(40);
    for (ZooEntry entry : ZooEntry.faulty()) {
      assertThat(content(entry.folder()))
          .as("%s", entry)
          .isNotEqualTo(content(ZOO.resolve("sound").resolve(entry.parent())));
    }
  }

  @Test
  void everyFaultInTheSourcesIsInTheZoo() throws IOException {
    List<String> listed = ZooEntry.faulty().stream().map(ZooEntry::path).toList();
    var fault = Pattern.compile("FAULT\\(\"([^\"]+)\"\\)");
    try (Stream<Path> files = Files.list(SOURCES)) {
      for (Path source : files.filter(file -> file.toString().endsWith(".cu")).toList()) {
        assertThat(fault.matcher(Files.readString(source)).results())
            .extracting(match -> "faulty/" + match.group(1))
            .isNotEmpty()
            .isSubsetOf(listed);
      }
    }
  }

  private static String content(Path folder) throws IOException {
    String ptx = Files.readString(folder.resolve("kernel.ptx"));
    return ptx.substring(ptx.indexOf('\n')) + Files.readString(folder.resolve("kernel.json"));
  }

  private static String hash(Path... files) throws IOException, NoSuchAlgorithmException {
    var digest = MessageDigest.getInstance("SHA-256");
    for (Path file : files) {
      digest.update(Files.readAllBytes(file));
    }
    return HexFormat.of().formatHex(digest.digest());
  }
}
