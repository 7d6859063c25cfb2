package assay.files.internal.safetensors;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import assay.files.io.Failures;
import assay.files.io.Json;
import assay.files.io.JsonText;
import assay.files.io.Limits;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.support.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A safetensors file: a length, a JSON header of that length, and the data. */
public record Container(Map<String, StoredTensor> tensors, Map<String, String> metadata) {
  private static final String METADATA = "__metadata__";

  /** Whether a file starts as this format does. No other that Assay reads has such a length. */
  public static boolean matches(MemorySegment file) {
    return Mapped.hasAt(file, Integer.BYTES, "\0\0\0\0") && file.byteSize() > Long.BYTES;
  }

  public static Container read(Path file, Arena arena) {
    return Failures.at(file, () -> parse(Mapped.file(file, arena)));
  }

  public static Container parse(MemorySegment file) {
    long length =
        Mapped.slice(file, 0, Long.BYTES, "the header's length").get(JAVA_LONG_UNALIGNED, 0);
    MemorySegment header = Mapped.slice(file, Long.BYTES, length, "the safetensors header");
    MemorySegment data = file.asSlice(Long.BYTES + length);
    Map<String, Json> members = Failures.at("header", () -> Json.parse(header).members());
    var metadata = new LinkedHashMap<String, String>();
    Json strings = members.remove(METADATA);
    if (strings != null) {
      strings.members().forEach((key, value) -> metadata.put(key, value.text()));
    }
    var tensors = new LinkedHashMap<String, StoredTensor>();
    members.forEach((name, description) -> tensors.put(name, tensor(name, description, data)));
    checkOverlaps(tensors.values());
    return new Container(
        Collections.unmodifiableMap(tensors), Collections.unmodifiableMap(metadata));
  }

  private static StoredTensor tensor(String name, Json description, MemorySegment data) {
    String type = description.require("dtype").text().toUpperCase(Locale.ROOT);
    long[] sizes = numbers(description.require("shape"), Limits.MAX_RANK);
    long[] span = numbers(description.require("data_offsets"), 2);
    return Failures.at(
        "tensor " + Text.quote(name),
        () -> {
          Shape shape = Shape.of(sizes);
          long bytes = StoredTensor.bytes(type, shape);
          if (span.length != 2 || span[0] < 0 || span[1] < span[0] || span[1] - span[0] != bytes) {
            throw new BadInputException(
                "%s %s takes %s bytes, but data_offsets is %s"
                    .formatted(type, shape, bytes, Arrays.toString(span)));
          }
          return new StoredTensor(name, type, shape, Mapped.slice(data, span[0], bytes, "it"));
        });
  }

  private static long[] numbers(Json list, int limit) {
    return list.elements(limit).stream().mapToLong(Json::toLong).toArray();
  }

  private static void checkOverlaps(Collection<StoredTensor> tensors) {
    List<StoredTensor> sorted =
        tensors.stream()
            .filter(tensor -> tensor.data().byteSize() > 0)
            .sorted(Comparator.comparingLong(tensor -> tensor.data().address()))
            .toList();
    for (int i = 1; i < sorted.size(); i++) {
      if (sorted.get(i - 1).data().asOverlappingSlice(sorted.get(i).data()).isPresent()) {
        throw new BadInputException(
            "the data of tensors %s and %s overlap"
                .formatted(Text.quote(sorted.get(i - 1).name()), Text.quote(sorted.get(i).name())));
      }
    }
  }

  public Optional<Tensor> find(String name) {
    return Optional.ofNullable(tensors.get(name)).map(StoredTensor::tensor);
  }

  public Tensor require(String name) {
    return find(name)
        .orElseThrow(
            () ->
                new BadInputException(
                    "has no tensor " + Text.quote(name) + Text.suggest(name, tensors.keySet())));
  }

  /** Writes the widest types first after a padded header, so that every tensor is aligned. */
  public static void write(
      OutputStream out, Map<String, Tensor> tensors, Map<String, String> metadata)
      throws IOException {
    // Sorted, so that the same maps give the same bytes whatever their own order.
    var sorted = new ArrayList<>(new TreeMap<>(tensors).entrySet());
    sorted.sort(Comparator.comparingInt(entry -> -entry.getValue().dtype().bits()));
    byte[] header = header(sorted, new TreeMap<>(metadata));
    int padding = Math.floorMod(-header.length, Long.BYTES);
    Mapped.copy(MemorySegment.ofArray(new long[] {(long) header.length + padding}), out);
    out.write(header);
    out.write(" ".repeat(padding).getBytes(StandardCharsets.US_ASCII));
    for (Map.Entry<String, Tensor> entry : sorted) {
      Mapped.copy(entry.getValue().data(), out);
    }
  }

  private static byte[] header(
      List<Map.Entry<String, Tensor>> tensors, Map<String, String> metadata) {
    var header = new LinkedHashMap<String, Object>();
    if (!metadata.isEmpty()) {
      header.put(METADATA, metadata);
    }
    long offset = 0;
    for (Map.Entry<String, Tensor> entry : tensors) {
      Tensor tensor = entry.getValue();
      if (tensor.dtype().bits() < Byte.SIZE || entry.getKey().equals(METADATA)) {
        throw new BadInputException(
            "safetensors cannot hold " + tensor + " as " + Text.quote(entry.getKey()));
      }
      long end = offset + tensor.data().byteSize();
      var fields = new LinkedHashMap<String, Object>();
      fields.put("dtype", tensor.dtype().name());
      fields.put("shape", Arrays.stream(tensor.shape().toArray()).boxed().toList());
      fields.put("data_offsets", List.of(offset, end));
      header.put(entry.getKey(), fields);
      offset = end;
    }
    return JsonText.compact(header).getBytes(StandardCharsets.UTF_8);
  }
}
