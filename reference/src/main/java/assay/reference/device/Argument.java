package assay.reference.device;

import java.io.ByteArrayOutputStream;
import java.util.List;

/** The value of one kernel parameter. */
public sealed interface Argument {
  /** The parameter's little-endian bytes. */
  byte[] bytes();

  static Argument pointer(DeviceBuffer buffer) {
    return new Pointer(buffer, 0);
  }

  static Argument int32(int value) {
    return new Scalar(value, Integer.BYTES);
  }

  static Argument int64(long value) {
    return new Scalar(value, Long.BYTES);
  }

  static Argument float32(float value) {
    return int32(Float.floatToRawIntBits(value));
  }

  /** An address inside a buffer. */
  record Pointer(DeviceBuffer buffer, long offset) implements Argument {
    @Override
    public byte[] bytes() {
      return int64(buffer.address() + offset).bytes();
    }
  }

  /** The low {@code size} bytes of {@code bits}. */
  record Scalar(long bits, int size) implements Argument {
    @Override
    public byte[] bytes() {
      byte[] bytes = new byte[size];
      for (int i = 0; i < size; i++) {
        bytes[i] = (byte) (bits >>> (Byte.SIZE * i));
      }
      return bytes;
    }
  }

  /** A parameter of any type, as a program passes it. */
  @SuppressWarnings("ArrayRecordComponent")
  record Bytes(byte[] bytes) implements Argument {}

  /** A struct passed by value, with C's layout: each field is aligned to its own size. */
  record Struct(List<Argument> fields) implements Argument {
    public Struct {
      fields = List.copyOf(fields);
    }

    @Override
    public byte[] bytes() {
      var out = new ByteArrayOutputStream();
      for (Argument field : fields) {
        out.writeBytes(new byte[Math.floorMod(-out.size(), alignment(field))]);
        out.writeBytes(field.bytes());
      }
      out.writeBytes(new byte[Math.floorMod(-out.size(), alignment(this))]);
      return out.toByteArray();
    }

    private static int alignment(Argument argument) {
      return argument instanceof Struct struct
          ? struct.fields.stream().mapToInt(Struct::alignment).max().orElse(1)
          : argument.bytes().length;
    }
  }
}
