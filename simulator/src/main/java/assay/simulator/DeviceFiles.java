package assay.simulator;

import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.time.DeviceFile;
import java.util.List;
import java.util.Locale;

/** What a reader of device files needs to know, for {@link Simulator}'s constructors. */
public final class DeviceFiles {
  public static final int VERSION = DeviceFile.VERSION;

  private DeviceFiles() {}

  /** The keys of a file, all of which it must have. */
  public static List<String> keys() {
    return DeviceFile.keys();
  }

  /** Whether {@code device} names a GPU that the simulator knows, and so is no file's name. */
  public static boolean isBuiltIn(String device) {
    return DeviceFile.SHIPPED.contains(device.toLowerCase(Locale.ROOT))
        || Architecture.find(device).isPresent();
  }
}
