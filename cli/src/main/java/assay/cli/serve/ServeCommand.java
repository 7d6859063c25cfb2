package assay.cli.serve;

import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import picocli.CommandLine.Command;

/** Works for the Python package. */
@Command(
    name = "serve",
    header = "Work for the Python package, which starts this itself.",
    description = {"Takes requests on stdin until that is closed.", ""},
    footer = "  pytest --assay")
public final class ServeCommand extends Subcommand {
  @Override
  public int run(Terminal terminal) {
    var channel =
        new Channel(
            new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
    new Server(channel).serve();
    return ExitCode.PASSED;
  }
}
