package assay.harness.backend;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.files.CaseFile;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A copy of a case's inputs. A backend shares them with the oracle, which would agree with any
 * change that the backend made to them.
 */
public final class Snapshot {
  private record Part(String name, MemorySegment live, MemorySegment copy) {}

  private final List<Part> parts = new ArrayList<>();

  public Snapshot(Product product, List<Input> calls) {
    CaseFile.buffers(product).forEach(this::add);
    calls.forEach(call -> add("x", call.x()));
  }

  private void add(String name, Tensor tensor) {
    parts.add(
        new Part(name, tensor.data(), MemorySegment.ofArray(tensor.data().toArray(JAVA_BYTE))));
  }

  /** Undoes every change, and describes the first. */
  public Optional<String> restore() {
    List<Part> changed = parts.stream().filter(part -> part.live.mismatch(part.copy) >= 0).toList();
    changed.forEach(part -> part.live.copyFrom(part.copy));
    return changed.stream()
        .findFirst()
        .map(part -> "the backend changed '" + part.name + "', an input");
  }
}
