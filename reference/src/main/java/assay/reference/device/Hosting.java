package assay.reference.device;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What a {@link CheckingDevice} offers to a CUDA runtime that stands on it. No buffer of the device
 * has an address below {@link #FIRST_DEVICE_ADDRESS}, so none can be taken for a host's pointer.
 */
public interface Hosting {
  long FIRST_DEVICE_ADDRESS = 1L << 47;

  /** PTX of which a function is parsed only when a kernel needs it. */
  interface Image extends PtxModule {
    boolean hasKernel(String entry);

    /** A global or constant variable. Kernels see what is written to it. */
    Optional<DeviceBuffer> variable(String name);

    /** The variables that have been asked for, or that a kernel asked for uses. */
    List<DeviceBuffer> variables();

    /** Moves a global variable to the host's memory, before any kernel has been asked for. */
    void relocate(String variable, long address);
  }

  /** The memory of the program that launches kernels. Any one thread at a time may call it. */
  interface HostMemory {
    void read(long address, MemorySegment target);

    void write(long address, MemorySegment source);
  }

  /** Bytes of the host that a kernel may use, from a multiple of 16. They count as an output. */
  record Loan(String name, long address, long bytes, HostMemory memory) {}

  /**
   * What a kernel's directives and variables say.
   *
   * @param mostThreads the bound on a block, or 0 for none
   * @param localBytes what it declares, without what an assembler spills
   * @param target the number of its module's {@code .target}
   */
  record Traits(
      long mostThreads,
      Optional<Dim3> cluster,
      long constantBytes,
      int localBytes,
      int target,
      List<Integer> parameterOffsets) {}

  /** As {@link Device#load}, for text that a compiler wrote. */
  Image load(String name, String ptx);

  /** Allocates scratch within the 256 GiB that follow a buffer of no bytes. */
  DeviceBuffer place(String name, long address, long bytes);

  /** Copies between buffers. Undefined bits stay undefined. */
  void copy(DeviceBuffer from, long fromOffset, DeviceBuffer to, long toOffset, long bytes);

  /** The first byte of a range that has undefined bits. The message says where they came from. */
  Optional<Finding> firstUndefined(DeviceBuffer buffer, long offset, long bytes);

  Traits traits(Kernel kernel);

  /** A thread's registers, if an assembler is there to tell. Asking may take seconds. */
  OptionalInt registers(Kernel kernel);

  /**
   * As {@link CheckingDevice#run}, and the report lists what was {@link RunReport#touched}.
   *
   * @param cooperative whether the grid gets the workspace that its barrier needs
   */
  RunReport run(
      Kernel kernel, Launch launch, RunOptions options, boolean cooperative, List<Loan> loans);
}
