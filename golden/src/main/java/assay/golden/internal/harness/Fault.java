package assay.golden.internal.harness;

import assay.golden.internal.generate.Sizes;
import assay.golden.internal.result.FailedCase;
import assay.reference.KernelFaultException;
import assay.reference.device.Finding;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What went wrong in a case.
 *
 * @param call which of the case's calls it was, from 0
 * @param mismatch the outputs, if the fault is in them
 * @param fatal whether the target cannot be used again, as a GPU after an illegal access
 * @param sites where in the code, if the simulator saw it
 */
public record Fault(
    String kind,
    String message,
    int call,
    @Nullable Mismatch mismatch,
    boolean fatal,
    List<Finding.Site> sites) {
  public static final String WRONG_RESULT = "wrong-result";

  /** Errors within the worst case, but more than rounding plausibly gives: no pass, no failure. */
  public static final String IMPLAUSIBLE = "implausible-error";

  public static final String UNWRITTEN_OUTPUT = "unwritten-output";
  public static final String INPUT_MODIFIED = "input-modified";
  public static final String CRASH = "crash";
  public static final String HANG = "hang";

  public Fault(String kind, String message, int call, @Nullable Mismatch mismatch, boolean fatal) {
    this(kind, message, call, mismatch, fatal, List.of());
  }

  public static Fault of(String kind, String message, int call) {
    return new Fault(kind, message, call, null, false);
  }

  public static Fault of(Finding finding, int call) {
    String message = finding.toString().replaceFirst("^[a-z-]+: ", "");
    return new Fault(finding.kind().label(), message, call, null, false, finding.sites());
  }

  /** A device's report begins with its kind, if the device knows it. */
  public static Fault of(KernelFaultException failure, int call) {
    String message = String.valueOf(failure.getMessage());
    for (Finding.Kind kind : Finding.Kind.values()) {
      if (message.startsWith(kind.label() + ": ")) {
        return of(kind.label(), message.substring(kind.label().length() + 2), call);
      }
    }
    return new Fault(CRASH, message, call, null, true);
  }

  /** As it is reported, with a way to save its case. */
  public FailedCase toFailure(Trial trial, List<String> patterns, Consumer<Path> saver) {
    Sizes sizes = trial.sizes();
    return new FailedCase(
        kind,
        message,
        trial.computes(),
        sizes.m(),
        sizes.k(),
        sizes.n(),
        sizes.pairs(),
        sizes.matrices(),
        patterns,
        sites,
        Optional.ofNullable(mismatch).map(Mismatch::map),
        saver);
  }
}
