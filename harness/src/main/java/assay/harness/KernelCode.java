package assay.harness;

import java.nio.file.Path;

/**
 * The PTX that a kernel.json names, or that its source compiled to.
 *
 * @param module its name in a {@link assay.reference.device.CodeLine}
 * @param file the PTX or CUDA file
 */
public record KernelCode(String module, Path file, String ptx) {}
