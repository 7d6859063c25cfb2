package assay.cli;

import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import java.io.Console;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Optional;

/** The entry point. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    VectorModule.load();
    // Scripts read the numbers in the output.
    Locale.setDefault(Locale.ROOT);
    var results = new StandardOutput();
    var out = new PrintWriter(results, true, StandardCharsets.UTF_8);
    var err = new PrintWriter(System.err, true, StandardCharsets.UTF_8);
    var terminal = new Terminal(out, err, onTerminal());
    int code = Assay.run(terminal, args);
    results.failure().ifPresent(cause -> terminal.warn("cannot write to stdout: " + cause));
    boolean lostPass = code == ExitCode.PASSED && results.failure().isPresent();
    System.exit(lostPass ? ExitCode.BAD_INPUT : code);
  }

  private static boolean onTerminal() {
    return Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent()
        && !"dumb".equals(System.getenv("TERM"));
  }
}
