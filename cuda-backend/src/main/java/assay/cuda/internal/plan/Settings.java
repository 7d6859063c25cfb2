package assay.cuda.internal.plan;

import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The backend's options; docs/cuda.md describes each. */
public record Settings(
    boolean tune, Optional<Path> tuningFile, OptionalInt cap, boolean cublas, Shortcuts shortcuts) {

  public static final Set<String> KEYS =
      Set.of(
          "tune-small-m",
          "tuning-file",
          "small-m-cap",
          "cublas",
          "overlap",
          "fast-path",
          "one-row",
          "prepack");

  public static Settings of(BackendOptions options) {
    Map<String, String> settings = options.settings();
    return new Settings(
        flag(settings, "tune-small-m", false),
        Optional.ofNullable(settings.get("tuning-file")).map(Path::of),
        cap(settings.get("small-m-cap")),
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

  private static OptionalInt cap(@Nullable String value) {
    if (value == null) {
      return OptionalInt.empty();
    }
    if (!value.matches("[1-9]\\d{0,3}") || Integer.parseInt(value) > Planner.MAX_CAP) {
      throw new BadInputException(
          "small-m-cap is '" + value + "', but must be from 1 to " + Planner.MAX_CAP);
    }
    return OptionalInt.of(Integer.parseInt(value));
  }
}
