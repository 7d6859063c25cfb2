package assay.cli;

import assay.reference.Expression;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A line of zoo/index.tsv.
 *
 * @param parent the sound kernel that a faulty one varies
 * @param when holds for every shape that shows the fault
 */
record ZooEntry(String path, String parent, Expression when) {
  static final Path ZOO = Path.of(System.getProperty("assay.root", ".."), "zoo");

  static List<ZooEntry> all() throws IOException {
    return Files.readAllLines(ZOO.resolve("index.tsv")).stream()
        .skip(1)
        .map(line -> line.split("\t", 3))
        .map(fields -> new ZooEntry(fields[0], fields[1], Expression.parse(fields[2])))
        .toList();
  }

  static List<ZooEntry> faulty() throws IOException {
    return all().stream().filter(entry -> entry.path.startsWith("faulty/")).toList();
  }

  static List<ZooEntry> sound() throws IOException {
    return all().stream().filter(entry -> entry.path.startsWith("sound/")).toList();
  }

  Path folder() {
    return ZOO.resolve(path);
  }

  @Override
  public String toString() {
    return path;
  }
}
