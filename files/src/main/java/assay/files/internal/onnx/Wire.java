package assay.files.internal.onnx;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import assay.files.io.Mapped;
import assay.reference.BadInputException;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.function.LongConsumer;

/** Steps through the fields of one protobuf message. Nested messages and bytes stay in the file. */
final class Wire {
  private static final int BUFFER_BYTES = 256;

  private final MemorySegment file;
  private final MemorySegment message;
  private final CodedInputStream in;
  private int tag;
  private long scalar;
  private MemorySegment payload = MemorySegment.NULL;

  private Wire(MemorySegment file, MemorySegment message) {
    if (message.byteSize() > Integer.MAX_VALUE) {
      throw new BadInputException(
          "is larger than protobuf's 2 GiB; larger models need external data");
    }
    this.file = file;
    this.message = message;
    // Through a stream, since protobuf's decoder for buffers makes the JVM warn of sun.misc.Unsafe.
    in = CodedInputStream.newInstance(Mapped.stream(message), BUFFER_BYTES);
  }

  /** Moves to the next field, if there is one. */
  boolean next() {
    int start = in.getTotalBytesRead();
    try {
      tag = in.readTag();
      if (tag == 0) {
        return false;
      }
      switch (type()) {
        case WireFormat.WIRETYPE_VARINT -> scalar = in.readRawVarint64();
        case WireFormat.WIRETYPE_FIXED32 -> take(Integer.BYTES, start);
        case WireFormat.WIRETYPE_FIXED64 -> take(Long.BYTES, start);
        case WireFormat.WIRETYPE_LENGTH_DELIMITED -> take(in.readRawVarint64(), start);
        default -> throw broken(start, "wire type " + type() + " is not valid");
      }
      return true;
    } catch (IOException _) {
      throw broken(start, "a field is truncated or malformed");
    }
  }

  private void take(long length, int start) throws IOException {
    long left = message.byteSize() - in.getTotalBytesRead();
    if (length < 0 || length > left) {
      throw broken(
          start,
          "truncated: field %s needs %s bytes, but %s are left"
              .formatted(number(), Long.toUnsignedString(length), left));
    }
    payload = message.asSlice(in.getTotalBytesRead(), length);
    in.skipRawBytes((int) length);
  }

  int number() {
    return WireFormat.getTagFieldNumber(tag);
  }

  long integer() {
    expect(WireFormat.WIRETYPE_VARINT);
    return scalar;
  }

  float float32() {
    expect(WireFormat.WIRETYPE_FIXED32);
    return payload.get(JAVA_FLOAT_UNALIGNED, 0);
  }

  MemorySegment bytes() {
    expect(WireFormat.WIRETYPE_LENGTH_DELIMITED);
    return payload;
  }

  /** A repeated fixed-width field's bytes, be it packed or a single value. */
  MemorySegment fixed() {
    if (type() == WireFormat.WIRETYPE_VARINT) {
      expect(WireFormat.WIRETYPE_LENGTH_DELIMITED);
    }
    return payload;
  }

  /** A repeated integer field's values, be it packed or a single one. */
  void integers(LongConsumer sink) {
    if (type() == WireFormat.WIRETYPE_VARINT) {
      sink.accept(scalar);
      return;
    }
    CodedInputStream packed = CodedInputStream.newInstance(Mapped.stream(bytes()), BUFFER_BYTES);
    try {
      while (!packed.isAtEnd()) {
        sink.accept(packed.readRawVarint64());
      }
    } catch (IOException _) {
      throw broken(in.getTotalBytesRead(), "a list of integers is truncated or malformed");
    }
  }

  /** The message in this field. */
  Message message() {
    return new Message(file, bytes());
  }

  private int type() {
    return WireFormat.getTagWireType(tag);
  }

  private void expect(int type) {
    if (type() != type) {
      throw broken(in.getTotalBytesRead(), "field " + number() + " has the wrong wire type");
    }
  }

  private BadInputException broken(int offset, String cause) {
    return new BadInputException(
        "not valid ONNX at byte " + (message.address() - file.address() + offset) + ": " + cause);
  }

  /** A message that has not been read yet. */
  record Message(MemorySegment file, MemorySegment bytes) {
    Wire open() {
      return new Wire(file, bytes);
    }

    /** The last message in field {@code number}. */
    Optional<Message> child(int number) {
      Message child = null;
      for (Wire field = open(); field.next(); ) {
        if (field.number() == number) {
          child = field.message();
        }
      }
      return Optional.ofNullable(child);
    }
  }
}
