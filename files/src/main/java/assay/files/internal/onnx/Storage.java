package assay.files.internal.onnx;

import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.support.Text;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Where a model's tensors live: its external files, and memory for those that must be decoded. */
final class Storage {
  private static final long MAX_COPIED_BYTES = 4L << 30;

  private final Path model;
  private final Arena arena;
  private final Map<Path, MemorySegment> files = new HashMap<>();
  private long copiedBytes;

  Storage(Path model, Arena arena) {
    this.model = model;
    this.arena = arena;
  }

  MemorySegment external(String location) {
    Path file = Folders.inside(Folders.parent(model), location);
    return Failures.at(
        "external data " + Text.quote(location),
        () -> files.computeIfAbsent(file, _ -> Mapped.file(followLinks(file), arena)));
  }

  /**
   * Any bytes pass for external data, so a link may lead only to the model's folder, to where the
   * model's own link leads, or to the blobs of a Hugging Face cache.
   */
  private Path followLinks(Path file) {
    try {
      Path target = file.toRealPath();
      Path folder = Folders.parent(model).toRealPath();
      boolean cached = false;
      for (Path above = folder; above != null; above = above.getParent()) {
        cached |= above.endsWith("snapshots") && target.startsWith(above.resolveSibling("blobs"));
      }
      if (cached
          || target.startsWith(folder)
          || target.startsWith(Folders.parent(model.toRealPath()))) {
        return target;
      }
      throw new BadInputException("links to " + target + ", which is outside the model's folder");
    } catch (IOException e) {
      throw Failures.of(e);
    }
  }

  /** Zeroed memory off the heap, for as long as the model is open. */
  MemorySegment allocate(long bytes) {
    if (bytes > MAX_COPIED_BYTES - copiedBytes) {
      throw new CannotCheckException(
          "the weights that must be decoded or folded pass the limit of "
              + MAX_COPIED_BYTES
              + " bytes");
    }
    copiedBytes += bytes;
    return arena.allocate(bytes);
  }

  /** Moves a tensor that {@code compute} makes on the heap off it. */
  Tensor keep(DType dtype, Shape shape, Supplier<Tensor> compute) {
    long bytes = dtype.bytes(shape.count());
    if (bytes > Runtime.getRuntime().maxMemory() / 4) {
      throw new CannotCheckException(
          "folding " + dtype + " " + shape + " needs a larger Java heap");
    }
    MemorySegment kept = allocate(bytes);
    Tensor result = compute.get();
    return new Tensor(dtype, result.shape(), kept.copyFrom(result.data()).asReadOnly());
  }
}
