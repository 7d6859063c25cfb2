package assay.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Times a product as a user does, with {@code assay profile case} in a JVM of its own. */
final class CommandLine {
  private static final Pattern TIME = Pattern.compile("([0-9.]+) us");

  private CommandLine() {}

  /** The milliseconds that it reports for 4-bit weights on one thread. */
  static double profile(int m, int k, int n, String activations) throws IOException {
    Process process =
        new ProcessBuilder(
                System.getProperty("assay.command", "./assay"),
                "profile",
                "case",
                "--threads=1",
                "--m=" + m,
                "--k=" + k,
                "--n=" + n,
                "--option=activations=" + activations)
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    Matcher time = TIME.matcher(output);
    if (!time.find()) {
      throw new IllegalStateException("assay profile case gave no time: " + output);
    }
    return Double.parseDouble(time.group(1)) / 1000;
  }
}
