package assay.files.internal.gguf;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import assay.files.io.Failures;
import assay.files.io.Limits;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Shape;
import assay.reference.support.Text;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Walks one GGUF file's key-value pairs and tensor list. */
final class GgufHeader {
  /** A tensor, with its shape row-major: the reverse of the order in the file. */
  record GgufTensor(String name, long typeId, Shape shape, MemorySegment data) {
    GgmlType type() {
      return GgmlType.of(typeId);
    }
  }

  private record Listed(String name, long typeId, Shape shape, long offset) {}

  private static final int U16 = 2;
  private static final int U32 = 4;
  private static final int STRING = 8;
  private static final int ARRAY = 9;

  /** The bytes of each value type by its id; 0 for the two that vary. */
  private static final List<Integer> VALUE_BYTES = List.of(1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8);

  private static final int MAX_RANK = 4;
  private static final int MAX_NESTING = 16;
  private static final int MAX_VALUES = 1 << 24;

  private final MemorySegment file;
  private final List<GgufTensor> tensors;
  private long position;
  private long values;
  private long alignment = 32;
  private long shards = 1;

  GgufHeader(MemorySegment file, Limits limits) {
    this.file = file;
    checkVersion();
    long tensorCount = count("tensors");
    long pairCount = count("key-value pairs");
    for (long i = 0; i < pairCount; i++) {
      String key = limits.name(string());
      Failures.check("key " + Text.quote(key), () -> readValue(key));
    }
    var listed = new ArrayList<Listed>();
    for (long i = 0; i < tensorCount; i++) {
      String name = limits.name(string());
      limits.count(9);
      listed.add(Failures.at("tensor " + Text.quote(name), () -> readTensor(name)));
    }
    long start = Math.ceilDiv(position, alignment) * alignment;
    tensors = listed.stream().map(tensor -> locate(tensor, start)).toList();
  }

  List<GgufTensor> tensors() {
    return tensors;
  }

  /** How many files the model is split over. */
  long shards() {
    return shards;
  }

  private void checkVersion() {
    if (!GgufReader.matches(take(4))) {
      throw new BadInputException("does not start with 'GGUF'");
    }
    long version = u32();
    if (version == 2 << 24 || version == 3 << 24) {
      throw new CannotCheckException("big-endian GGUF is not supported");
    }
    if (version != 2 && version != 3) {
      throw new CannotCheckException(
          "GGUF version " + version + " is not supported; Assay reads 2 and 3");
    }
  }

  private void readValue(String key) {
    long type = u32();
    if (key.equals("general.alignment")) {
      alignment = type == U32 ? u32() : 0;
      if (Long.bitCount(alignment) != 1) {
        throw new BadInputException("must be a u32 that is a power of two");
      }
    } else if (key.equals("split.count") && type == U16) {
      shards = Short.toUnsignedLong(take(Short.BYTES).get(JAVA_SHORT_UNALIGNED, 0));
    } else {
      skip(type, 1, 0);
    }
  }

  private void skip(long type, long count, int depth) {
    if (type >= VALUE_BYTES.size()) {
      throw new BadInputException("unknown value type " + type);
    }
    if (type != STRING && type != ARRAY) {
      take(count * VALUE_BYTES.get((int) type));
      return;
    }
    values += count;
    if (depth > MAX_NESTING || values > MAX_VALUES) {
      throw new BadInputException(
          "passes the limit of %s strings and arrays, or of %s levels"
              .formatted(MAX_VALUES, MAX_NESTING));
    }
    for (long i = 0; i < count; i++) {
      if (type == STRING) {
        string();
      } else {
        skip(u32(), count("elements"), depth + 1);
      }
    }
  }

  private Listed readTensor(String name) {
    long rank = u32();
    if (rank > MAX_RANK) {
      throw new BadInputException("has rank " + rank + ", but GGUF allows " + MAX_RANK);
    }
    long[] sizes = new long[(int) rank];
    for (int axis = sizes.length - 1; axis >= 0; axis--) {
      sizes[axis] = u64();
    }
    return new Listed(name, u32(), Shape.of(sizes), u64());
  }

  private GgufTensor locate(Listed tensor, long start) {
    return Failures.at(
        "tensor " + Text.quote(tensor.name),
        () -> {
          if (tensor.offset < 0 || tensor.offset % alignment != 0) {
            throw new BadInputException(
                "offset %s is out of range or not a multiple of the alignment, %s"
                    .formatted(Long.toUnsignedString(tensor.offset), alignment));
          }
          MemorySegment data =
              Mapped.slice(
                  file,
                  start + tensor.offset,
                  GgmlType.of(tensor.typeId).bytes(tensor.shape),
                  "it");
          return new GgufTensor(tensor.name, tensor.typeId, tensor.shape, data);
        });
  }

  private long count(String what) {
    long count = u64();
    if (count < 0 || count > file.byteSize() - position) {
      throw new BadInputException(
          "truncated: it claims %s %s, but only %s bytes follow"
              .formatted(Long.toUnsignedString(count), what, file.byteSize() - position));
    }
    return count;
  }

  private MemorySegment string() {
    return take(u64());
  }

  private long u32() {
    return Integer.toUnsignedLong(take(Integer.BYTES).get(JAVA_INT_UNALIGNED, 0));
  }

  private long u64() {
    return take(Long.BYTES).get(JAVA_LONG_UNALIGNED, 0);
  }

  private MemorySegment take(long bytes) {
    MemorySegment taken = Mapped.slice(file, position, bytes, "the header");
    position += bytes;
    return taken;
  }
}
