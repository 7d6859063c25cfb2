package assay.files.internal.onnx;

import assay.files.internal.onnx.Wire.Message;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.files.io.Limits;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.support.Text;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A TensorProto. Raw and external data are checked at once; typed fields when first needed. */
final class OnnxTensor {
  private static final int FLOAT_DATA = 4;
  private static final int INT32_DATA = 5;
  private static final int INT64_DATA = 7;
  private static final int DOUBLE_DATA = 10;
  private static final int UINT64_DATA = 11;

  private final Message message;
  private final Storage storage;
  private final String name;
  private final ElementType type;
  private final Shape shape;
  private @Nullable MemorySegment data;

  OnnxTensor(Message message, Storage storage, Limits limits) {
    this.message = message;
    this.storage = storage;
    var sizes = new ArrayList<Long>();
    var external = new HashMap<String, String>();
    String label = "";
    var keyLimits = new Limits();
    long code = 0;
    boolean isExternal = false;
    for (Wire field = message.open(); field.next(); ) {
      switch (field.number()) {
        case 1 -> field.integers(size -> addSize(sizes, size));
        case 2 -> code = field.integer();
        case 8 -> label = limits.name(field.bytes());
        case 9 -> data = field.bytes();
        case 13 ->
            external.put(text(field.message(), 1, keyLimits), text(field.message(), 2, keyLimits));
        case 14 -> isExternal = field.integer() == 1;
        default -> {}
      }
    }
    limits.count(2 + sizes.size() / 4);
    name = label;
    try {
      type = ElementType.of(code);
      shape = Shape.of(sizes.stream().mapToLong(Long::longValue).toArray());
      if (isExternal) {
        data = externalData(external);
      }
      if (data != null && data.byteSize() > 0 && type.isSupported()) {
        data = new Tensor(type.dtype(), shape, data).data();
      }
    } catch (BadInputException e) {
      throw e.at(this);
    }
  }

  static void addSize(List<Long> sizes, long size) {
    if (sizes.size() == Limits.MAX_RANK) {
      throw new BadInputException("a shape has more than " + Limits.MAX_RANK + " axes");
    }
    sizes.add(size);
  }

  private static String text(Message entry, int number, Limits limits) {
    return entry.child(number).map(text -> limits.name(text.bytes())).orElse("");
  }

  private MemorySegment externalData(Map<String, String> keys) {
    String location = keys.get("location");
    if (location == null) {
      throw new BadInputException("its external data has no location");
    }
    MemorySegment file = storage.external(location);
    Json numbers = Json.of(keys, "external data");
    long offset = numbers.find("offset").map(Json::toLong).orElse(0L);
    long length =
        numbers
            .find("length")
            .map(Json::toLong)
            .orElseGet(() -> type.isSupported() ? type.dtype().bytes(shape.count()) : 0L);
    return Failures.at(
        "external data " + Text.quote(location),
        () -> Mapped.slice(file, offset, length, "the tensor"));
  }

  String name() {
    return name;
  }

  Shape shape() {
    return shape;
  }

  ElementType type() {
    return type;
  }

  Tensor tensor() {
    DType dtype = type.dtype();
    return Failures.at(
        this,
        () -> {
          if (data == null || data.byteSize() == 0) {
            data = dtype == DType.F32 || dtype == DType.F64 ? floatData(dtype) : integerData(dtype);
          }
          return new Tensor(dtype, shape, data.asReadOnly());
        });
  }

  private MemorySegment floatData(DType dtype) {
    MemorySegment values = joined(message, dtype == DType.F32 ? FLOAT_DATA : DOUBLE_DATA, storage);
    if (values.byteSize() != dtype.bytes(shape.count())) {
      throw miscounted(shape.count(), values.byteSize() / dtype.bytes(1));
    }
    return values;
  }

  /** A repeated field of floats. They lie as raw data does, so one packed field needs no copy. */
  static MemorySegment joined(Message message, int number, Storage storage) {
    long bytes = 0;
    MemorySegment last = MemorySegment.NULL;
    for (Wire field = message.open(); field.next(); ) {
      if (field.number() == number) {
        last = field.fixed();
        bytes += last.byteSize();
      }
    }
    if (last.byteSize() == bytes) {
      return last;
    }
    MemorySegment joined = storage.allocate(bytes);
    long offset = 0;
    for (Wire field = message.open(); field.next(); ) {
      if (field.number() == number) {
        joined.asSlice(offset).copyFrom(field.fixed());
        offset += field.fixed().byteSize();
      }
    }
    return joined;
  }

  /** Each entry is one element's bits, or one byte of elements that are smaller than that. */
  private MemorySegment integerData(DType dtype) {
    int number =
        switch (dtype) {
          case I64 -> INT64_DATA;
          case U32, U64 -> UINT64_DATA;
          default -> INT32_DATA;
        };
    long bytes = dtype.bytes(shape.count());
    DType entry = dtype.bits() < Byte.SIZE ? DType.U8 : dtype;
    long expected = bytes / entry.bytes(1);
    long found = forEachInteger(number, null);
    if (found != expected) {
      throw miscounted(expected, found);
    }
    var entries = new Tensor(entry, Shape.of(expected), storage.allocate(bytes));
    forEachInteger(number, entries);
    return entries.data();
  }

  /** Counts the entries of a typed field, and stores them if there is a target. */
  private long forEachInteger(int number, @Nullable Tensor target) {
    long[] count = {0};
    for (Wire field = message.open(); field.next(); ) {
      if (field.number() == number) {
        field.integers(
            value -> {
              if (target != null) {
                target.setBits(count[0], value);
              }
              count[0]++;
            });
      }
    }
    return count[0];
  }

  private BadInputException miscounted(long expected, long found) {
    return new BadInputException(
        type + " " + shape + " takes " + expected + " values, but has " + found);
  }

  @Override
  public String toString() {
    return name.isEmpty() ? "the tensor" : "tensor " + Text.quote(name);
  }
}
