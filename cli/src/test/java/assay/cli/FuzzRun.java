package assay.cli;

import java.nio.file.Path;
import tools.jackson.databind.JsonNode;

/** What {@code assay fuzz --json} said about a kernel, run in this JVM. */
public record FuzzRun(int exit, JsonNode report, String err) {
  public static FuzzRun of(Path kernel, long seed, int cases, Path out, int threads) {
    Outcome outcome =
        Outcome.of(
            "fuzz",
            kernel,
            "--seed",
            seed,
            "--cases",
            cases,
            "--out",
            out,
            "--threads",
            threads,
            "--json");
    return new FuzzRun(outcome.exit(), outcome.json(), outcome.err());
  }
}
