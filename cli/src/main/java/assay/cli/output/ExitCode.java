package assay.cli.output;

import assay.golden.Verdict;
import assay.reference.AssayException;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;

/** What scripts see. */
public final class ExitCode {
  public static final int PASSED = 0;
  public static final int FAULT = 1;
  public static final int BAD_INPUT = 2;
  public static final int NOT_CHECKED = 3;
  public static final int BUG = 4;

  private ExitCode() {}

  public static int of(Verdict verdict) {
    return switch (verdict) {
      case PASS -> PASSED;
      case FAIL -> FAULT;
      case UNSUPPORTED -> NOT_CHECKED;
    };
  }

  public static int of(AssayException failure) {
    return switch (failure) {
      case KernelFaultException _ -> FAULT;
      case BadInputException _ -> BAD_INPUT;
      case CannotCheckException _ -> NOT_CHECKED;
    };
  }
}
