package assay.cli;

import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** Shell completion, generated from the commands' own options. */
@Command(
    name = "completion",
    header = "Print a completion script for bash and zsh.",
    footer = {
      "  assay completion > ~/.local/share/bash-completion/completions/assay",
      "  source <(assay completion)"
    })
final class CompletionCommand extends Subcommand {
  @Override
  public int run(Terminal terminal) {
    String script = AutoComplete.bash("assay", Assay.parser(terminal));
    if (json) {
      terminal.print(new Json().put("script", script));
    } else {
      terminal.print(script);
    }
    return ExitCode.PASSED;
  }
}
