package assay.cuda.internal.plan;

/**
 * The faster kernels that dispatch may take. Each has a more general one behind it.
 *
 * @param fastPath the tensor-core kernels that check no bounds
 * @param oneRow among those, the one for M = 1
 * @param prepack a transposed copy of [K,N] weights for the dense kernels
 * @param overlap starting a kernel before the one ahead of it has ended
 */
public record Shortcuts(boolean fastPath, boolean oneRow, boolean prepack, boolean overlap) {
  public static final Shortcuts ALL = new Shortcuts(true, true, true, true);
}
