package assay.files.internal.onnx;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** ONNX's TensorProto.DataType. */
enum ElementType {
  FLOAT(1, DType.F32),
  UINT8(2, DType.U8),
  INT8(3, DType.I8),
  UINT16(4, DType.U16),
  INT16(5, DType.I16),
  INT32(6, DType.I32),
  INT64(7, DType.I64),
  STRING(8, null),
  BOOL(9, DType.BOOL),
  FLOAT16(10, DType.F16),
  DOUBLE(11, DType.F64),
  UINT32(12, DType.U32),
  UINT64(13, DType.U64),
  COMPLEX64(14, null),
  COMPLEX128(15, null),
  BFLOAT16(16, DType.BF16),
  FLOAT8E4M3FN(17, null),
  FLOAT8E4M3FNUZ(18, null),
  FLOAT8E5M2(19, null),
  FLOAT8E5M2FNUZ(20, null),
  UINT4(21, DType.U4),
  INT4(22, DType.I4),
  FLOAT4E2M1(23, null),
  FLOAT8E8M0(24, null),
  UINT2(25, DType.U2),
  INT2(26, DType.I2);

  private final int code;
  private final @Nullable DType dtype;

  ElementType(int code, @Nullable DType dtype) {
    this.code = code;
    this.dtype = dtype;
  }

  static ElementType of(long code) {
    return Arrays.stream(values())
        .filter(type -> type.code == code)
        .findFirst()
        .orElseThrow(() -> new BadInputException("unknown data type " + code));
  }

  boolean isSupported() {
    return dtype != null;
  }

  DType dtype() {
    if (dtype == null) {
      throw new CannotCheckException("tensors of type " + this + " are not supported");
    }
    return dtype;
  }

  @Override
  public String toString() {
    return dtype == null ? name().toLowerCase(Locale.ROOT) : dtype.toString();
  }
}
