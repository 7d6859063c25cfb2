package assay.simulator.internal.time;

import assay.reference.BadInputException;
import assay.reference.device.DeviceLimits;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.DefaultPrettyPrinter;

/** A GPU for the time model, and its file: one flat JSON object. */
public record DeviceFile(DeviceLimits limits, Map<Parameter, Double> parameters) {
  public static final String DEFAULT = "h100";

  public static final List<String> SHIPPED = List.of(DEFAULT, "h200");
  public static final int VERSION = 1;
  private static final MathContext DIGITS = new MathContext(4);
  private static final double LEAST = 1e-6;
  private static final double MOST = 1e9;

  public double get(Parameter parameter) {
    return Objects.requireNonNull(parameters.get(parameter));
  }

  /** What dispatch sees. The name differs from the GPU's, so that their tuned caps stay apart. */
  public DeviceLimits simulatedLimits() {
    return new DeviceLimits(
        "simulated " + limits.name(),
        Math.min(limits.computeCapability(), DeviceLimits.H100.computeCapability()),
        limits.multiprocessors(),
        Math.min(limits.maxSharedBytes(), DeviceLimits.H100.maxSharedBytes()));
  }

  /** The keys of a file, all of which it must have. */
  public static List<String> keys() {
    return Stream.concat(
            Stream.of(
                "version", "name", "compute_capability", "multiprocessors", "max_shared_bytes"),
            Stream.of(Parameter.values()).map(Parameter::key))
        .toList();
  }

  /** The device that a file's values describe. Messages start with {@code source}. */
  public static DeviceFile of(String source, Map<String, String> values) {
    return of(new Fields(source, new LinkedHashMap<>(values)));
  }

  /** A shipped device, by name, or else a file as {@link #text} writes it. */
  public static DeviceFile find(String device) {
    String name = device.toLowerCase(Locale.ROOT);
    try (InputStream in =
        SHIPPED.contains(name)
            ? DeviceFile.class.getResourceAsStream(name + ".json")
            : Files.newInputStream(Path.of(device))) {
      return of(device, read(device, Objects.requireNonNull(in)));
    } catch (NoSuchFileException | InvalidPathException e) {
      throw new BadInputException(
          "unknown device '%s': choose %s, a100, ada, or a file from 'assay calibrate'"
              .formatted(device, String.join(", ", SHIPPED)),
          e);
    } catch (IOException | JacksonException e) {
      String line =
          e instanceof JacksonException json && json.getLocation() != null
              ? ":" + json.getLocation().getLineNr()
              : "";
      throw new BadInputException(device + line + ": cannot be read as a device file in JSON", e);
    }
  }

  /** The file's text. */
  public String text() {
    var text = new StringWriter();
    var context =
        new ObjectWriteContext.Base() {
          @Override
          public DefaultPrettyPrinter getPrettyPrinter() {
            return new DefaultPrettyPrinter();
          }
        };
    try (JsonGenerator out = new JsonFactory().createGenerator(context, text)) {
      out.writeStartObject()
          .writeNumberProperty("version", VERSION)
          .writeStringProperty("name", limits.name())
          .writeNumberProperty("compute_capability", limits.computeCapability())
          .writeNumberProperty("multiprocessors", limits.multiprocessors())
          .writeNumberProperty("max_shared_bytes", limits.maxSharedBytes());
      for (Parameter parameter : Parameter.values()) {
        out.writeName(parameter.key())
            .writeNumber(new BigDecimal(get(parameter), DIGITS).toPlainString());
      }
      out.writeEndObject();
    }
    return text + "\n";
  }

  private static Map<String, String> read(String file, InputStream in) {
    var fields = new LinkedHashMap<String, String>();
    try (JsonParser json = new JsonFactory().createParser(ObjectReadContext.empty(), in)) {
      if (json.nextToken() != JsonToken.START_OBJECT) {
        throw new BadInputException(file + ": a device file is one JSON object");
      }
      for (String key = json.nextName(); key != null; key = json.nextName()) {
        json.nextToken();
        if (fields.put(key, json.getString()) != null) {
          throw new BadInputException(file + ": has '" + key + "' twice");
        }
        json.skipChildren();
      }
    }
    return fields;
  }

  private static DeviceFile of(Fields fields) {
    int version = fields.integer("version");
    if (version > VERSION) {
      throw fields.error(
          "is a device file of version %s, and this Assay reads only version %s; use a newer Assay"
              .formatted(version, VERSION));
    }

    var limits =
        new DeviceLimits(
            fields.take("name"),
            fields.integer("compute_capability"),
            fields.integer("multiprocessors"),
            fields.integer("max_shared_bytes"));
    var parameters = new EnumMap<Parameter, Double>(Parameter.class);
    for (Parameter parameter : Parameter.values()) {
      parameters.put(parameter, fields.number(parameter.key()));
    }
    if (!fields.left.isEmpty()) {
      throw fields.error("has an unknown key '" + fields.left.keySet().iterator().next() + "'");
    }
    return new DeviceFile(limits, parameters);
  }

  private record Fields(String file, Map<String, String> left) {
    String take(String key) {
      String value = left.remove(key);
      if (value == null) {
        throw error("lacks '" + key + "'");
      }
      return value;
    }

    double number(String key) {
      String text = take(key).strip();
      double value =
          text.matches("\\+?(\\d++\\.?\\d*+|\\.\\d+)([eE][-+]?\\d+)?")
              ? Double.parseDouble(text)
              : 0;
      if (value >= LEAST && value <= MOST) {
        return value;
      }
      throw error("'" + key + "' must be a number from 0.000001 to 1000000000");
    }

    int integer(String key) {
      double value = number(key);
      if (value != Math.rint(value)) {
        throw error("'" + key + "' must be a whole number");
      }
      return (int) value;
    }

    BadInputException error(String message) {
      return new BadInputException(file + ": " + message);
    }
  }
}
