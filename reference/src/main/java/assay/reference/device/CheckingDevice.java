package assay.reference.device;

import java.util.BitSet;
import java.util.List;

/**
 * A device that checks a kernel while it runs, and counts what it does. Its {@link #launch} is
 * {@link #run} with the default options, followed by {@link RunReport#throwIfFaulty}.
 *
 * <p>One thread uses a device at a time. Separate devices are independent.
 */
public interface CheckingDevice extends Device {
  /**
   * Runs a kernel to its end. Faults, a refused launch included, are returned and not thrown.
   *
   * @throws assay.reference.BadInputException if the arguments do not fit the parameters
   * @throws assay.reference.CannotCheckException if the kernel reaches an unsupported instruction
   */
  RunReport run(Kernel kernel, Launch launch, RunOptions options);

  /**
   * Estimates what {@code launches} would take on a GPU. Each {@link #launch} in it runs only a
   * sample of its blocks, reports no findings and changes no memory. {@link #time} gives the same
   * figure, but also runs each launch in full.
   *
   * @param overlap whether kernels that use {@code griddepcontrol} start before the one ahead ends
   * @throws assay.reference.CannotCheckException if a sampled block does not finish
   */
  Estimate estimate(Runnable launches, boolean overlap);

  /**
   * Has the next launch follow a kernel of the caller's that writes all of {@code buffers}. If it
   * executes {@code griddepcontrol.wait}, it may touch them only after that. Any copy, fill or
   * {@link #synchronize} ends the launches ahead, this one included.
   */
  void assumeLaunchAhead(List<DeviceBuffer> buffers);

  /**
   * As {@link #allocate}, for a buffer that is no output. Kernels may store undefined bits there,
   * which stay undefined, and are a fault only once they steer something or reach an output.
   */
  DeviceBuffer allocateScratch(String name, long bytes);

  Hosting hosting();

  /** What the PTX says about a kernel. */
  KernelInfo describe(Kernel kernel);

  /** Which bytes from {@code offset} nothing has written: bit 0 stands for the byte at offset. */
  BitSet unwritten(DeviceBuffer buffer, long offset, int bytes);

  @Override
  default void launch(Kernel kernel, Launch launch) {
    run(kernel, launch, RunOptions.DEFAULT).throwIfFaulty();
  }
}
