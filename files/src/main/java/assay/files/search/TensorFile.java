package assay.files.search;

import assay.files.Safetensors;
import assay.files.internal.FileKind;
import assay.files.internal.npy.Npy;
import assay.files.internal.onnx.OnnxReader;
import assay.files.internal.products.Products;
import assay.files.internal.safetensors.Container;
import assay.files.io.Failures;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;

/** One tensor in a file of any kind. */
public final class TensorFile {
  private TensorFile() {}

  /**
   * Reads a safetensors, .npy or ONNX .pb file, which it tells apart by content. The tensor is
   * read-only, and stays valid for as long as it is reachable.
   *
   * @param name the tensor to take from a file that holds several
   */
  public static Tensor read(Path file, String name) {
    return Failures.at(
        file,
        () -> {
          Arena arena = Arena.ofAuto();
          MemorySegment bytes = Mapped.file(file, arena);
          return switch (FileKind.of(file, bytes)) {
            case NPY -> Npy.parse(bytes);
            case SAFETENSORS -> pick(Container.parse(bytes), name);
            case PROTOBUF -> OnnxReader.tensor(file, bytes, arena);
            case GGUF, OTHER ->
                throw new BadInputException("is not a safetensors, .npy or ONNX .pb file");
          };
        });
  }

  /** An output of a product, which must have this shape but for axes of size 1. */
  public static Tensor asOutput(Tensor y, Shape shape) {
    return Products.output("y", y, shape);
  }

  /** Writes .npy if the file's name ends so, and otherwise safetensors with that one tensor. */
  public static void write(Path file, String name, Tensor tensor) {
    if (FileKind.hasExtension(file, "npy")) {
      Npy.write(file, tensor);
    } else {
      Safetensors.write(file, Map.of(name, tensor), Map.of());
    }
  }

  private static Tensor pick(Container container, String name) {
    Set<String> names = container.tensors().keySet();
    return container.require(names.size() == 1 ? names.iterator().next() : name);
  }
}
