package assay.reference.device;

import java.util.List;
import java.util.Optional;

/**
 * How a kernel is started.
 *
 * @param sharedBytes dynamic shared memory per block; a device raises the kernel's limit to match
 * @param cluster the blocks of a cluster, in which {@code grid} still counts blocks; if empty, the
 *     kernel's {@code .reqnctapercluster} decides
 */
public record Launch(
    Dim3 grid, Dim3 block, long sharedBytes, List<Argument> arguments, Optional<Dim3> cluster) {
  public Launch {
    arguments = List.copyOf(arguments);
  }

  public Launch(Dim3 grid, Dim3 block, long sharedBytes, List<Argument> arguments) {
    this(grid, block, sharedBytes, arguments, Optional.empty());
  }

  public Launch inClusters(Dim3 size) {
    return new Launch(grid, block, sharedBytes, arguments, Optional.of(size));
  }
}
