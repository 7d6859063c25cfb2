package assay.reference.device;

import java.util.List;

/**
 * How a kernel is started.
 *
 * @param sharedBytes dynamic shared memory per block; a device raises the kernel's limit to match
 */
public record Launch(Dim3 grid, Dim3 block, long sharedBytes, List<Argument> arguments) {
  public Launch {
    arguments = List.copyOf(arguments);
  }
}
