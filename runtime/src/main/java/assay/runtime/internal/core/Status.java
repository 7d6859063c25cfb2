package assay.runtime.internal.core;

import assay.reference.device.Finding;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** The results that the stand-ins give. The runtime and the driver number most of them alike. */
public enum Status {
  SUCCESS(0, "no error"),
  INVALID_VALUE(1, "invalid argument"),
  MEMORY_ALLOCATION(2, "out of memory", "OUT_OF_MEMORY"),
  INITIALIZATION_ERROR(3, "initialization error", "NOT_INITIALIZED"),
  INVALID_CONFIGURATION(9, "invalid configuration argument", INVALID_VALUE),
  INVALID_PITCH_VALUE(12, "invalid pitch argument", INVALID_VALUE),
  INVALID_SYMBOL(13, "invalid device symbol", INVALID_VALUE),
  INVALID_MEMCPY_DIRECTION(21, "invalid copy direction for memcpy", INVALID_VALUE),
  MISSING_CONFIGURATION(52, "__global__ function call is not configured", INVALID_VALUE),
  NO_DEVICE(100, "no CUDA-capable device is detected"),
  INVALID_DEVICE(101, "invalid device ordinal"),
  INVALID_KERNEL_IMAGE(200, "device kernel image is invalid", "INVALID_IMAGE"),
  DEVICE_UNINITIALIZED(201, "invalid device context", "INVALID_CONTEXT"),
  NO_KERNEL_IMAGE_FOR_DEVICE(
      209, "no kernel image is available for execution on the device", "NO_BINARY_FOR_GPU"),
  UNSUPPORTED_LIMIT(215, "limit is not supported on this architecture"),
  PEER_ACCESS_UNSUPPORTED(217, "peer access is not supported between these two devices"),
  INVALID_PTX(218, "a PTX JIT compilation failed"),
  FILE_NOT_FOUND(301, "file not found"),
  INVALID_RESOURCE_HANDLE(400, "invalid resource handle", "INVALID_HANDLE"),
  INVALID_DEVICE_FUNCTION(98, "invalid device function", INVALID_RESOURCE_HANDLE),
  ILLEGAL_STATE(401, "the operation cannot be performed in the present state"),
  SYMBOL_NOT_FOUND(500, "named symbol not found", "NOT_FOUND"),
  NOT_READY(600, "device not ready"),
  ILLEGAL_ADDRESS(700, "an illegal memory access was encountered"),
  LAUNCH_OUT_OF_RESOURCES(701, "too many resources requested for launch"),
  LAUNCH_TIMEOUT(702, "the launch timed out and was terminated"),
  PEER_ACCESS_ALREADY_ENABLED(704, "peer access is already enabled"),
  PEER_ACCESS_NOT_ENABLED(705, "peer access has not been enabled"),
  ASSERT(710, "device-side assert triggered"),
  HOST_MEMORY_ALREADY_REGISTERED(
      712, "part or all of the requested memory range is already mapped"),
  HOST_MEMORY_NOT_REGISTERED(713, "pointer does not correspond to a registered memory region"),
  MISALIGNED_ADDRESS(716, "misaligned address"),
  LAUNCH_FAILURE(719, "unspecified launch failure", "LAUNCH_FAILED"),
  COOPERATIVE_LAUNCH_TOO_LARGE(720, "too many blocks in cooperative launch"),
  NOT_PERMITTED(800, "operation not permitted"),
  NOT_SUPPORTED(801, "operation not supported"),
  STREAM_CAPTURE_UNSUPPORTED(900, "operation not permitted when stream is capturing"),
  STREAM_CAPTURE_INVALIDATED(901, "operation failed due to a previous error during capture"),
  STREAM_CAPTURE_MERGE(902, "operation would result in a merge of separate capture sequences"),
  STREAM_CAPTURE_UNMATCHED(903, "capture was not ended in the same stream as it began"),
  STREAM_CAPTURE_UNJOINED(904, "capturing stream has unjoined work"),
  STREAM_CAPTURE_ISOLATION(905, "dependency created on uncaptured work in another stream"),
  STREAM_CAPTURE_IMPLICIT(
      906, "operation would make the legacy stream depend on a capturing blocking stream"),
  CAPTURED_EVENT(907, "operation not permitted on an event last recorded in a capturing stream"),
  STREAM_CAPTURE_WRONG_THREAD(
      908, "attempt to terminate a thread-local capture sequence from another thread"),
  GRAPH_EXEC_UPDATE_FAILURE(
      910,
      "the graph update was not performed because it included changes which violated constraints"
          + " specific to instantiated graph update"),
  INVALID_CLUSTER_SIZE(912, "a kernel launch error has occurred due to cluster misconfiguration"),
  UNKNOWN(999, "unknown error");

  public final String text;
  private final int runtimeCode;
  private final int driverCode;
  private final String driverName;

  Status(int code, String text) {
    this(code, text, "");
  }

  Status(int code, String text, String driverName) {
    this.text = text;
    this.runtimeCode = code;
    this.driverCode = code;
    this.driverName =
        code == 0 ? "CUDA_SUCCESS" : "CUDA_ERROR_" + (driverName.isEmpty() ? name() : driverName);
  }

  /** An error of the runtime alone, for which the driver has {@code instead}. */
  Status(int code, String text, Status instead) {
    this.text = text;
    this.runtimeCode = code;
    this.driverCode = instead.driverCode;
    this.driverName = instead.driverName;
  }

  public static Optional<Status> of(int code, boolean driver) {
    return Arrays.stream(values()).filter(status -> status.code(driver) == code).findFirst();
  }

  public int code(boolean driver) {
    return driver ? driverCode : runtimeCode;
  }

  /** Such as {@code CUDA_ERROR_INVALID_VALUE} or {@code cudaErrorInvalidValue}. */
  public String label(boolean driver) {
    if (driver) {
      return driverName;
    }
    return Arrays.stream(name().split("_"))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining("", this == SUCCESS ? "cuda" : "cudaError", ""));
  }

  public CudaError error() {
    return new CudaError(this, null, null);
  }

  /** Throws this error unless the condition holds. */
  public void unless(boolean holds) {
    if (!holds) {
      throw error();
    }
  }

  /** An error that is a fault if the program ignores it. */
  public CudaError refusal(Finding.Kind kind, String why) {
    return new CudaError(this, new Finding(kind, why, Optional.empty(), List.of()), null);
  }
}
