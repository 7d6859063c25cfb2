package assay.cli.options;

import assay.cli.output.ExitCode;
import assay.cli.output.ResultFile;
import assay.cli.output.Terminal;
import assay.cli.report.Page;
import assay.golden.Verdict;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that takes {@code --report}. */
public abstract class ReportingCommand extends Subcommand {

  @Option(
      names = ResultFile.PAGE_OPTION,
      order = 97,
      paramLabel = "FILE.html",
      description = "Also write the result as one page that works offline.")
  @Nullable Path reportFile;

  @Spec @Nullable CommandSpec spec;

  private boolean reportLost;

  /** Does the work, hands its page to {@link #report}, and returns the exit code. */
  protected abstract int check(Terminal terminal);

  @Override
  public final int run(Terminal terminal) {
    if (reportFile != null) {
      ResultFile.page(reportFile).check();
    }
    try {
      int code = check(terminal);
      return reportLost && code == ExitCode.PASSED ? ExitCode.BAD_INPUT : code;
    } catch (CannotCheckException | KernelFaultException e) {
      Verdict verdict = e instanceof KernelFaultException ? Verdict.FAIL : Verdict.UNSUPPORTED;
      report(terminal, () -> Page.stopped(commandName(), verdict, String.valueOf(e.getMessage())));
      throw e;
    }
  }

  protected final boolean wantsReport() {
    return reportFile != null;
  }

  /** Builds the page only if one was asked for. */
  protected final void report(Terminal terminal, Supplier<Page> page) {
    if (reportFile != null) {
      write(terminal, ResultFile.page(reportFile), page.get().html());
    }
  }

  /** A full disk does not cost the run its result, but a pass then ends with exit code 2. */
  protected final void write(Terminal terminal, ResultFile file, String text) {
    try {
      file.write(text);
    } catch (BadInputException e) {
      terminal.warn(String.valueOf(e.getMessage()));
      reportLost = true;
    }
  }

  /** Such as {@code profile case}. */
  protected final String commandName() {
    return spec == null ? "" : spec.qualifiedName().replaceFirst("^assay ", "");
  }
}
