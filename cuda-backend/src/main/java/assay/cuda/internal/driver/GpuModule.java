package assay.cuda.internal.driver;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.PtxModule;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUjit_option;
import jcuda.driver.CUmodule;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;
import jcuda.driver.JITOptions;

/** PTX that the driver has compiled. */
final class GpuModule extends Resource implements PtxModule {
  private static final int LOG_BYTES = 4096;
  private static final Pattern COMMENT = Pattern.compile("//.*|/\\*(?s:.*?)\\*/");
  private static final Pattern TARGET = Pattern.compile("\\.target\\s+(sm_(\\d{2,3})(a?))");

  private final CUmodule module = new CUmodule();
  private final String code;
  private final Map<String, GpuKernel> kernels = new ConcurrentHashMap<>();

  GpuModule(Gpu gpu, String name, String ptx) {
    super(gpu, name);
    code = COMMENT.matcher(ptx).replaceAll(" ");
    checkTarget(name, code, gpu.limits());
    byte[] image = (ptx + "\0").getBytes(StandardCharsets.UTF_8);
    int status = JCudaDriver.cuModuleLoadData(module, image);
    if (status == CUresult.CUDA_ERROR_INVALID_PTX || status == CUresult.CUDA_ERROR_INVALID_IMAGE) {
      throw new BadInputException(name + ": not valid PTX" + firstError(image));
    }
    Status.check(status, "load " + name);
  }

  /** The driver calls PTX for a later GPU invalid, which would blame the file. */
  static void checkTarget(String name, String code, DeviceLimits limits) {
    Matcher target = TARGET.matcher(code);
    if (target.find()) {
      int needed = Integer.parseInt(target.group(2));
      int has = limits.computeCapability();
      if (target.group(3).isEmpty() ? needed > has : needed != has) {
        throw new CannotCheckException(
            "%s is for %s, but %s is sm_%s".formatted(name, target.group(1), limits.name(), has));
      }
    }
  }

  /** The driver reads as many arguments as the entry has parameters, whatever it is given. */
  static int parameterCount(String code, String entry) {
    Matcher list =
        Pattern.compile("\\.entry\\s+" + Pattern.quote(entry) + "\\s*\\(([^)]*)").matcher(code);
    return list.find() ? list.group(1).split("\\.param\\b", -1).length - 1 : 0;
  }

  @Override
  public Kernel kernel(String entry) {
    try (var _ = enter()) {
      return kernels.computeIfAbsent(entry, this::find);
    }
  }

  @Override
  void free() {
    JCudaDriver.cuModuleUnload(module);
  }

  private GpuKernel find(String entry) {
    var function = new CUfunction();
    int status = JCudaDriver.cuModuleGetFunction(function, module, entry);
    if (status == CUresult.CUDA_ERROR_NOT_FOUND || entry.isEmpty()) {
      throw new BadInputException(name() + " has no entry '" + entry + "'");
    }
    Status.check(status, "load " + entry);
    return new GpuKernel(this, entry, function, parameterCount(code, entry));
  }

  private static String firstError(byte[] image) {
    var options = new JITOptions();
    options.putInt(CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_BYTES);
    options.putBytes(CUjit_option.CU_JIT_ERROR_LOG_BUFFER, new byte[LOG_BYTES]);
    JCudaDriver.cuModuleLoadDataJIT(new CUmodule(), Pointer.to(image), options);
    return Gpu.cString(options.getBytes(CUjit_option.CU_JIT_ERROR_LOG_BUFFER))
        .lines()
        .findFirst()
        .map(line -> ": " + line.replace("ptxas application ptx input, ", ""))
        .orElse("");
  }
}
