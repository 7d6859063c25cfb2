package assay.files.internal;

import assay.files.internal.gguf.GgufReader;
import assay.files.internal.npy.Npy;
import assay.files.internal.safetensors.Container;
import assay.files.io.Folders;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Locale;

/** What a file holds, by its first bytes. Its name decides only when those are damaged. */
public enum FileKind {
  NPY,
  GGUF,
  SAFETENSORS,
  PROTOBUF,
  OTHER;

  public static FileKind of(Path file, MemorySegment bytes) {
    if (bytes.byteSize() == 0) {
      throw new BadInputException("is empty");
    }
    if (Mapped.hasAt(bytes, 0, "\0".repeat(Long.BYTES))) {
      throw new BadInputException("starts with zeros, as an unfinished download may");
    }
    if (Mapped.hasAt(bytes, 0, "PK\3\4")) {
      throw new CannotCheckException(
          "is a zip archive, such as a PyTorch checkpoint or .npz; save it as safetensors");
    }
    if (Npy.matches(bytes)) {
      return NPY;
    }
    if (GgufReader.matches(bytes)) {
      return GGUF;
    }
    if (Container.matches(bytes) || hasExtension(file, "safetensors")) {
      return SAFETENSORS;
    }
    if (hasExtension(file, "gguf")) {
      return GGUF;
    }
    if (hasExtension(file, "npy")) {
      return NPY;
    }
    // Protobuf has no magic number, but writers start with field 1 or 2, a varint.
    boolean protobuf = Mapped.hasAt(bytes, 0, "\b") || Mapped.hasAt(bytes, 0, "\20");
    return protobuf || hasExtension(file, "onnx") || hasExtension(file, "pb") ? PROTOBUF : OTHER;
  }

  public static boolean hasExtension(Path file, String extension) {
    return Folders.name(file).toLowerCase(Locale.ROOT).endsWith("." + extension);
  }
}
