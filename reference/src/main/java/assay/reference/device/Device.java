package assay.reference.device;

/**
 * Something that runs PTX. Work takes effect in the order of the calls.
 *
 * <p>Closing a device frees the buffers and modules that are still open.
 */
public interface Device extends AutoCloseable {
  DeviceLimits limits();

  /**
   * Allocates exactly {@code bytes} unwritten bytes on a 256-byte boundary.
   *
   * @param name what reports call the buffer
   * @throws assay.reference.CannotCheckException if the device is out of memory
   */
  DeviceBuffer allocate(String name, long bytes);

  /**
   * Loads PTX text.
   *
   * @param name what messages call the module, such as its file name
   * @throws assay.reference.BadInputException if the text is not valid PTX
   * @throws assay.reference.CannotCheckException if it needs something that this device lacks
   */
  PtxModule load(String name, String ptx);

  /**
   * Starts a kernel. A GPU may report its fault only at a later call.
   *
   * @throws assay.reference.KernelFaultException if the launch is refused or the kernel faults
   */
  void launch(Kernel kernel, Launch launch);

  /** Waits for every launch so far, and throws if one faulted. */
  void synchronize();

  /**
   * Runs {@code launches} and returns the microseconds that they took on the device.
   *
   * @throws assay.reference.CannotCheckException if this device cannot tell
   */
  double time(Runnable launches);

  @Override
  void close();
}
