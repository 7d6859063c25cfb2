package assay.cli.profile;

import assay.cli.options.Subcommand;
import assay.cli.output.Terminal;
import assay.reference.BadInputException;
import picocli.CommandLine.Command;

/** Groups the commands that time kernels. */
@Command(
    name = "profile",
    header = "Time products, after checking their results.",
    synopsisSubcommandLabel = "WHAT",
    subcommands = {ProfileCase.class, ProfileLatency.class, ProfileSweep.class, ProfileStep.class},
    footer = {
      "  assay profile case --format nbits --dtype f16 --m 1 --k 4096 --n 4096",
      "  assay profile latency --format mxfp4 --dtype bf16",
      "  assay profile sweep --bits 4 --group 32",
      "  assay profile step qwen3-8b --backend cuda"
    })
public final class ProfileCommand extends Subcommand {
  @Override
  public int run(Terminal terminal) {
    throw new BadInputException(
        "profile needs case, latency, sweep or step (see 'assay profile --help')");
  }
}
