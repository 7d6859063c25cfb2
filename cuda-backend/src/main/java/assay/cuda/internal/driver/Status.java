package assay.cuda.internal.driver;

import assay.reference.AssayException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import java.util.Optional;
import jcuda.driver.CUresult;

/** Turns the driver's result codes into Assay's failures. */
final class Status {
  private Status() {}

  /** Throws unless the call succeeded. {@code action} completes "cannot ...". */
  static void check(int status, String action) {
    if (status != CUresult.CUDA_SUCCESS) {
      throw failure(status, action);
    }
  }

  static AssayException failure(int status, String action) {
    String code = " (" + CUresult.stringFor(status) + ")";
    Optional<String> fault = kernelFault(status);
    if (fault.isPresent()) {
      return new KernelFaultException("a kernel on the GPU " + fault.get() + code);
    }
    return new CannotCheckException("cannot " + action + ": " + cause(status) + code);
  }

  /** These surface at whichever call comes next, and leave the context unusable. */
  private static Optional<String> kernelFault(int status) {
    return Optional.ofNullable(
        switch (status) {
          case CUresult.CUDA_ERROR_ILLEGAL_ADDRESS, CUresult.CUDA_ERROR_INVALID_ADDRESS_SPACE ->
              "used an illegal address";
          case CUresult.CUDA_ERROR_MISALIGNED_ADDRESS -> "used a misaligned address";
          case CUresult.CUDA_ERROR_ILLEGAL_INSTRUCTION, CUresult.CUDA_ERROR_INVALID_PC ->
              "ran an illegal instruction";
          case CUresult.CUDA_ERROR_HARDWARE_STACK_ERROR -> "overran its stack";
          case CUresult.CUDA_ERROR_ASSERT -> "failed an assertion";
          case CUresult.CUDA_ERROR_LAUNCH_TIMEOUT -> "ran too long";
          case CUresult.CUDA_ERROR_LAUNCH_FAILED -> "trapped or faulted";
          default -> null;
        });
  }

  private static String cause(int status) {
    return switch (status) {
      case CUresult.CUDA_ERROR_OUT_OF_MEMORY -> "the GPU is out of memory";
      case CUresult.CUDA_ERROR_NO_DEVICE -> "the NVIDIA driver finds no GPU";
      case CUresult.CUDA_ERROR_STUB_LIBRARY -> "libcuda.so.1 is the toolkit's stub, not a driver";
      case CUresult.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ->
          "the driver's library and its kernel module differ in version";
      case CUresult.CUDA_ERROR_UNSUPPORTED_PTX_VERSION -> "the PTX is newer than the driver";
      case CUresult.CUDA_ERROR_NO_BINARY_FOR_GPU -> "the code is for another architecture";
      default -> "the NVIDIA driver reports error " + status;
    };
  }
}
