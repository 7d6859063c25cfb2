package assay.cuda.internal.driver;

import assay.reference.BadInputException;
import assay.reference.KernelFaultException;
import assay.reference.device.Argument;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** An entry of a {@link GpuModule}. */
final class GpuKernel implements Kernel {
  private final GpuModule module;
  private final String name;
  private final CUfunction function;
  private final List<OptionalLong> parameterBytes;
  private long sharedLimit;

  GpuKernel(GpuModule module, String name, CUfunction function, int parameters) {
    this.module = module;
    this.name = name;
    this.function = function;
    parameterBytes =
        IntStream.range(0, parameters)
            .mapToObj(i -> module.gpu.libcuda().parameterBytes(Libcuda.handle(function), i))
            .toList();
  }

  @Override
  public String name() {
    return name;
  }

  Gpu gpu() {
    return module.gpu;
  }

  void launch(Launch launch, long stream, boolean overlap) {
    checkArguments(launch.arguments());
    int status;
    try (var _ = module.enter()) {
      status = allowShared(launch.sharedBytes());
      if (status == CUresult.CUDA_SUCCESS) {
        status = gpu().libcuda().launch(Libcuda.handle(function), launch, stream, overlap);
      }
    }
    if (status == CUresult.CUDA_ERROR_INVALID_VALUE
        || status == CUresult.CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
      throw new KernelFaultException(
          "the GPU refuses to launch %s with grid %s, block %s and %s bytes of shared memory (%s)"
              .formatted(
                  name,
                  launch.grid(),
                  launch.block(),
                  launch.sharedBytes(),
                  CUresult.stringFor(status)));
    }
    Status.check(status, "launch " + name);
  }

  private void checkArguments(List<Argument> arguments) {
    if (arguments.size() != parameterBytes.size()) {
      throw new BadInputException(
          "%s takes %s arguments, not %s".formatted(name, parameterBytes.size(), arguments.size()));
    }
    for (int i = 0; i < arguments.size(); i++) {
      long given = arguments.get(i).bytes().length;
      long expected = parameterBytes.get(i).orElse(given);
      if (given != expected) {
        throw new BadInputException(
            "argument %s of %s takes %s bytes, not %s".formatted(i, name, expected, given));
      }
    }
  }

  private synchronized int allowShared(long bytes) {
    if (bytes <= sharedLimit) {
      return CUresult.CUDA_SUCCESS;
    }
    int status =
        JCudaDriver.cuFuncSetAttribute(
            function,
            CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            Math.clamp(bytes, 0, Integer.MAX_VALUE));
    if (status == CUresult.CUDA_SUCCESS) {
      sharedLimit = bytes;
    }
    return status;
  }
}
