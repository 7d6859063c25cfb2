package assay.simulator.calibration;

import assay.reference.BadInputException;
import assay.reference.device.DeviceLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The microseconds that trials took on one GPU, and their file: a version, the GPU, and then a name
 * and a time on each line, with tabs between the fields.
 *
 * @param times by name; NaN for a trial that failed, so that a second run does not repeat it
 */
public record Measurements(DeviceLimits device, Map<String, Double> times) {
  private static final int VERSION = 1;
  private static final String FAILED = "failed";
  private static final Pattern HEADER = Pattern.compile("assay-measurements\t(\\d{1,9})");
  private static final Pattern DEVICE =
      Pattern.compile("device\t([^\t]+)\tsm_(\\d{2,3})\t([1-9]\\d{0,3})\t([1-9]\\d{0,8})");
  private static final Pattern TIME =
      Pattern.compile("([^\t]+)\t(" + FAILED + "|(?=.*[1-9])\\d{1,9}(\\.\\d+)?)");

  public static Measurements none(DeviceLimits device) {
    return new Measurements(device, new LinkedHashMap<>());
  }

  /** Reads a file, or throws a {@link BadInputException} that names the line at fault. */
  public static Measurements read(Path file) {
    List<String> lines;
    try {
      lines = Files.readAllLines(file);
    } catch (NoSuchFileException e) {
      throw new BadInputException(file + ": no such file", e);
    } catch (IOException e) {
      throw new BadInputException(file + ": cannot be read as a file of measurements", e);
    }
    int version = Integer.parseInt(match(file, lines, 0, HEADER, "'assay-measurements'").group(1));
    if (version != VERSION) {
      throw new BadInputException(
          "%s: has measurements of version %s, and this Assay reads version %s"
              .formatted(file, version, VERSION));
    }
    Matcher gpu = match(file, lines, 1, DEVICE, "the device");
    Measurements result =
        none(
            new DeviceLimits(
                gpu.group(1),
                Integer.parseInt(gpu.group(2)),
                Integer.parseInt(gpu.group(3)),
                Integer.parseInt(gpu.group(4))));
    for (int i = 2; i < lines.size(); i++) {
      Matcher line = match(file, lines, i, TIME, "a name, a tab and a positive time");
      String time = line.group(2);
      result.times.put(line.group(1), time.equals(FAILED) ? Double.NaN : Double.parseDouble(time));
    }
    return result;
  }

  /** Whether the trial has a time. */
  public boolean has(String name) {
    return times.getOrDefault(name, Double.NaN) > 0;
  }

  /** The time of a trial, or NaN. */
  public double time(String name) {
    return times.getOrDefault(name, Double.NaN);
  }

  /** The file's text. */
  public String text() {
    var text = new StringBuilder("assay-measurements\t" + VERSION + "\n");
    text.append(
        "device\t%s\tsm_%s\t%s\t%s\n"
            .formatted(
                device.name(),
                device.computeCapability(),
                device.multiprocessors(),
                device.maxSharedBytes()));
    times.forEach(
        (name, time) ->
            text.append(name)
                .append('\t')
                .append(time >= 0.001 ? String.format(Locale.ROOT, "%.3f", time) : FAILED)
                .append('\n'));
    return text.toString();
  }

  private static Matcher match(Path file, List<String> lines, int i, Pattern form, String what) {
    Matcher matcher = form.matcher(i < lines.size() ? lines.get(i) : "");
    if (!matcher.matches()) {
      throw new BadInputException(file + ":" + (i + 1) + ": expected " + what);
    }
    return matcher;
  }
}
