package assay.cli.sim;

import assay.files.io.Failures;
import assay.files.io.Json;
import assay.simulator.DeviceFiles;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Reads a device file as any other JSON is read, for the simulator, which has no such reader. */
public final class DeviceValues {
  private DeviceValues() {}

  /** The file's values under the plain spelling of their keys. */
  public static Map<String, String> read(Path file) {
    return Failures.at(
        file,
        () -> {
          Json json = Json.read(file);
          json.require("version").checkVersion(DeviceFiles.VERSION);
          json.allowOnly(DeviceFiles.keys());
          var values = new HashMap<String, String>();
          DeviceFiles.keys().forEach(key -> values.put(key, json.require(key).text()));
          return values;
        });
  }
}
