package assay.harness;

import assay.reference.KernelFaultException;
import assay.reference.device.Finding;
import java.util.List;

/**
 * What went wrong in a case.
 *
 * @param call which of the case's calls it was, from 0
 * @param fatal whether the target cannot be used again, as a GPU after an illegal access
 * @param sites where in the code, if the simulator saw it
 */
public record Fault(
    String kind, String message, int call, boolean fatal, List<Finding.Site> sites) {
  public static final String WRONG_RESULT = "wrong-result";

  /** Errors within the worst case, but more than rounding plausibly gives: no pass, no failure. */
  public static final String IMPLAUSIBLE = "implausible-error";

  public static final String UNWRITTEN_OUTPUT = "unwritten-output";
  public static final String INPUT_MODIFIED = "input-modified";
  public static final String CRASH = "crash";
  public static final String HANG = "hang";

  /** One after which the target cannot be used again. */
  public static Fault fatal(String kind, String message, int call) {
    return new Fault(kind, message, call, true, List.of());
  }

  public static Fault of(String kind, String message, int call) {
    return new Fault(kind, message, call, false, List.of());
  }

  public static Fault of(Finding finding, int call) {
    String message = finding.toString().replaceFirst("^[a-z-]+: ", "");
    return new Fault(finding.kind().label(), message, call, false, finding.sites());
  }

  /** For a row of y, counted through its matrices of m rows, that had to stay as it was. */
  public static Fault ofTouched(int row, int m, int call) {
    return of(
        WRONG_RESULT,
        "y[%s, %s] is written, but its expert is absent and it must stay untouched"
            .formatted(row / m, row % m),
        call);
  }

  /** A device's report begins with its kind, if the device knows it. */
  public static Fault of(KernelFaultException failure, int call) {
    String message = String.valueOf(failure.getMessage());
    for (Finding.Kind kind : Finding.Kind.values()) {
      if (message.startsWith(kind.label() + ": ")) {
        return of(kind.label(), message.substring(kind.label().length() + 2), call);
      }
    }
    return fatal(CRASH, message, call);
  }

  public Fault withMessage(String other) {
    return new Fault(kind, other, call, fatal, sites);
  }
}
