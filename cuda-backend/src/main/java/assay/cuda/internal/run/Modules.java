package assay.cuda.internal.run;

import assay.cuda.internal.plan.Machine;
import assay.reference.device.Device;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.PtxModule;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** The committed PTX on one device. A module is loaded when one of its kernels is first needed. */
public final class Modules {

  private final Device device;
  private final Map<String, PtxModule> loaded = new ConcurrentHashMap<>();

  public Modules(Device device) {
    this.device = device;
  }

  public Kernel kernel(String module, String entry) {
    return loaded
        .computeIfAbsent(module, name -> device.load(name + ".ptx", text(name, device.limits())))
        .kernel(entry);
  }

  /** Most PTX is for sm_80, with the few lines that need sm_90 commented out. */
  static String text(String module, DeviceLimits limits) {
    try (InputStream in = Modules.class.getResourceAsStream("/assay/cuda/ptx/" + module + ".ptx")) {
      String ptx =
          new String(Objects.requireNonNull(in, module).readAllBytes(), StandardCharsets.UTF_8);
      return Machine.canOverlap(limits)
          ? ptx.replace(".target sm_80", ".target sm_90").replace("// sm_90: ", "")
          : ptx;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
