package assay.files.internal.safetensors;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.support.Text;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A tensor in a safetensors file, whose type Assay may lack.
 *
 * @param type as the header spells it, such as {@code BF16} or {@code F8_E4M3}
 */
public record StoredTensor(String name, String type, Shape shape, MemorySegment data) {
  private static final Map<String, DType> TYPES =
      Arrays.stream(DType.values())
          .filter(dtype -> dtype.bits() >= Byte.SIZE)
          .collect(Collectors.toUnmodifiableMap(DType::name, dtype -> dtype));

  /** The bytes that a tensor of any type that the format defines takes. */
  static long bytes(String type, Shape shape) {
    DType dtype = TYPES.get(type);
    int bits =
        switch (type) {
          case "F4" -> 4;
          case "F6_E2M3", "F6_E3M2" -> 6;
          case "F8_E4M3", "F8_E5M2", "F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ" -> 8;
          case "C64" -> 64;
          default -> {
            if (dtype == null) {
              throw new BadInputException("unknown type " + Text.quote(type));
            }
            yield dtype.bits();
          }
        };
    return Math.ceilDiv(shape.count() * bits, Byte.SIZE);
  }

  public boolean is(DType dtype) {
    return type.equals(dtype.name());
  }

  public boolean isSupported() {
    return TYPES.containsKey(type);
  }

  public Tensor tensor() {
    DType dtype = TYPES.get(type);
    if (dtype == null) {
      throw new CannotCheckException(
          "tensor " + Text.quote(name) + " has type " + type + ", which is not supported");
    }
    return new Tensor(dtype, shape, data);
  }
}
