package assay.cli.serve;

import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.simulator.Simulator;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A simulator of each GPU that the client has named, and the kernels that it has sent. */
final class Simulators {
  /** A kernel on its device, under the client's key. */
  record Loaded(
      String key, CheckingDevice device, Kernel kernel, List<KernelInfo.Instruction> code) {}

  private final Map<String, CheckingDevice> devices = new HashMap<>();
  private final Map<String, Loaded> kernels = new HashMap<>();

  /** It asks no ptxas, since Triton's own has assembled the PTX already. */
  CheckingDevice device(Request request) {
    int threads = Runtime.getRuntime().availableProcessors();
    return devices.computeIfAbsent(
        request.text("device"), name -> new Simulator(threads, name).withPtxas(null));
  }

  Loaded kernel(Request request) {
    return kernels.computeIfAbsent(request.text("kernel"), key -> load(key, request));
  }

  private Loaded load(String key, Request request) {
    CheckingDevice device = device(request);
    String entry = request.text("entry");
    Json blob = request.json().require("ptx");
    var ptx = new String(request.blob(blob).toArray(ValueLayout.JAVA_BYTE), StandardCharsets.UTF_8);
    try {
      Kernel kernel = device.load(entry + ".ptx", ptx).kernel(entry);
      return new Loaded(key, device, kernel, device.describe(kernel).instructions());
    } catch (BadInputException e) {
      throw new CannotCheckException("the simulator cannot read " + e.getMessage(), e);
    }
  }
}
