package assay.files.internal.products;

import assay.files.Entry;
import assay.reference.Tensor;
import java.util.List;
import java.util.Map;

/** What a reader found. */
public record Contents(
    List<Entry> entries,
    boolean isCase,
    Map<String, Tensor> extraTensors,
    Map<String, String> extraMetadata) {
  public Contents {
    entries = List.copyOf(entries);
  }

  public Contents(List<Entry> entries, boolean isCase) {
    this(entries, isCase, Map.of(), Map.of());
  }
}
