package assay.cli.options;

import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import assay.cli.report.Page;
import assay.files.internal.io.OutputFile;
import assay.golden.Verdict;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that takes {@code --report}. */
public abstract class ReportingCommand extends Subcommand {
  private static final String DOCTYPE = "<!DOCTYPE html";

  @Option(
      names = "--report",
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
      OutputFile.checkWritable(reportFile);
      refuseToReplaceData(reportFile);
    }
    try {
      int code = check(terminal);
      return reportLost && code == ExitCode.PASSED ? ExitCode.BAD_INPUT : code;
    } catch (CannotCheckException | KernelFaultException e) {
      // The page of an earlier run must not be left to say "pass".
      Verdict verdict = e instanceof KernelFaultException ? Verdict.FAIL : Verdict.UNSUPPORTED;
      report(terminal, () -> Page.stopped(commandName(), verdict, String.valueOf(e.getMessage())));
      throw e;
    }
  }

  protected final boolean wantsReport() {
    return reportFile != null;
  }

  /** Builds the page only if one was asked for. A full disk does not cost the run its result. */
  protected final void report(Terminal terminal, Supplier<Page> page) {
    if (reportFile != null) {
      String html = page.get().html();
      try {
        // The run may have put one of its own results there.
        refuseToReplaceData(reportFile);
        OutputFile.writeString(reportFile, html);
      } catch (BadInputException e) {
        terminal.warn(String.valueOf(e.getMessage()));
        reportLost = true;
      }
    }
  }

  /** Such as {@code profile case}. */
  protected final String commandName() {
    return spec == null ? "" : spec.qualifiedName().replaceFirst("^assay ", "");
  }

  /** {@code verify --report model.onnx} is an easy slip. */
  private static void refuseToReplaceData(Path file) {
    if (!Files.isRegularFile(file) || file.toString().matches("(?is).*\\.html?")) {
      return;
    }
    try (InputStream in = Files.newInputStream(file)) {
      String start = new String(in.readNBytes(DOCTYPE.length()), StandardCharsets.ISO_8859_1);
      if (start.isEmpty() || start.equalsIgnoreCase(DOCTYPE)) {
        return;
      }
    } catch (IOException e) {
      throw new BadInputException("cannot tell whether --report may replace " + file, e);
    }
    throw new BadInputException(
        "--report would replace " + file + ", which is not a page; name a FILE.html");
  }
}
