package assay.cuda.internal.plan;

import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.device.DeviceLimits;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** The backend's options; docs/cuda.md describes each. */
public record Settings(
    boolean tune,
    Optional<Path> tuningFile,
    OptionalInt cap,
    OptionalInt multiprocessors,
    boolean cublas,
    Shortcuts shortcuts) {

  public static final Set<String> KEYS =
      Set.of(
          "tune-small-m",
          "tuning-file",
          "small-m-cap",
          "multiprocessors",
          "cublas",
          "overlap",
          "fast-path",
          "one-row",
          "prepack");

  private static final int MAX_MULTIPROCESSORS = 1024;

  /** What dispatch takes the device to be. */
  public DeviceLimits planned(DeviceLimits real) {
    int count = multiprocessors.orElse(real.multiprocessors());
    return new DeviceLimits(real.name(), real.computeCapability(), count, real.maxSharedBytes());
  }

  public static Settings of(BackendOptions options) {
    Map<String, String> settings = options.settings();
    return new Settings(
        flag(settings, "tune-small-m", false),
        Optional.ofNullable(settings.get("tuning-file")).map(Path::of),
        count(settings, "small-m-cap", Planner.MAX_CAP),
        count(settings, "multiprocessors", MAX_MULTIPROCESSORS),
        flag(settings, "cublas", true),
        new Shortcuts(
            flag(settings, "fast-path", true),
            flag(settings, "one-row", true),
            flag(settings, "prepack", true),
            flag(settings, "overlap", true)));
  }

  private static boolean flag(Map<String, String> settings, String key, boolean absent) {
    String value = settings.getOrDefault(key, Boolean.toString(absent));
    if (!value.equals("true") && !value.equals("false")) {
      throw new BadInputException(key + " is '" + value + "', but must be true or false");
    }
    return value.equals("true");
  }

  private static OptionalInt count(Map<String, String> settings, String key, int most) {
    String value = settings.get(key);
    if (value == null) {
      return OptionalInt.empty();
    }
    if (!value.matches("[1-9]\\d{0,3}") || Integer.parseInt(value) > most) {
      throw new BadInputException(key + " is '" + value + "', but must be from 1 to " + most);
    }
    return OptionalInt.of(Integer.parseInt(value));
  }
}
