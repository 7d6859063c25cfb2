package assay.cli;

import assay.golden.Verdict;
import assay.reference.AssayException;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;

/** What scripts see. */
final class ExitCode {
  static final int PASSED = 0;
  static final int FAULT = 1;
  static final int BAD_INPUT = 2;
  static final int NOT_CHECKED = 3;
  static final int BUG = 4;

  private ExitCode() {}

  static int of(Verdict verdict) {
    return switch (verdict) {
      case PASS -> PASSED;
      case FAIL -> FAULT;
      case UNSUPPORTED -> NOT_CHECKED;
    };
  }

  static int of(AssayException failure) {
    return switch (failure) {
      case KernelFaultException _ -> FAULT;
      case BadInputException _ -> BAD_INPUT;
      case CannotCheckException _ -> NOT_CHECKED;
    };
  }
}
