package assay.cli.options;

import assay.cli.output.Terminal;
import assay.reference.BadInputException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What every command has. A command {@code name} is the class {@code NameCommand}. */
@Command(sortOptions = false, sortSynopsis = false, footerHeading = "%nExamples:%n")
public abstract class Subcommand {
  @Option(names = "--json", order = 98, description = "Print one JSON object instead of text.")
  protected boolean json;

  @Option(
      names = {"-h", "--help"},
      order = 99,
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  /** Returns the exit code. */
  public abstract int run(Terminal terminal);

  protected static List<Integer> positive(String option, List<Integer> values) {
    for (int value : values) {
      if (value < 1) {
        throw new BadInputException(option + " must be at least 1, not " + value);
      }
    }
    return values;
  }
}
