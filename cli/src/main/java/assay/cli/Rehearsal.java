package assay.cli;

import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;

/**
 * Runs several commands in one JVM, which records what they load for the cache that {@code
 * scripts/rehearse} makes. Each command ends with the word {@code ;}.
 */
public final class Rehearsal {
  private Rehearsal() {}

  public static void main(String[] args) {
    Locale.setDefault(Locale.ROOT);
    var out = new PrintWriter(new StandardOutput(), true, StandardCharsets.UTF_8);
    List<String> rest = List.of(args);
    for (int end; (end = rest.indexOf(";")) >= 0; rest = rest.subList(end + 1, rest.size())) {
      Assay.run(new Terminal(out, out, false), rest.subList(0, end).toArray(String[]::new));
    }
    // Last, since the cache cannot hold a class that has used the Vector API.
    VectorModule.load();
    System.exit(ExitCode.PASSED);
  }
}
