package assay.reference;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The types of a product's buffers, under kernel.json's names.
 *
 * @param dtype that of the bias, and of whatever has no other
 * @param x the type that holds the values of x, which is f32 if they arrive quantized
 * @param scales that of the scales, zero points and offsets that a format keeps as floats
 */
public record Types(
    FloatType dtype, FloatType x, FloatType scales, FloatType y, @Nullable QuantizedX quantized) {
  public static Types of(FloatType dtype) {
    return new Types(dtype, dtype, dtype, dtype, null);
  }

  /** The type in which a contract may let weights and products be rounded. */
  public FloatType working() {
    return x == FloatType.F32 ? dtype : x;
  }

  /** Under the keys of kernel.json, less those that repeat {@code dtype}. */
  public Map<String, Object> options() {
    var options = new LinkedHashMap<String, Object>();
    if (quantized == null) {
      options.put("x_dtype", x);
    }
    options.put("scale_dtype", scales);
    options.put("y_dtype", y);
    options.values().removeIf(dtype::equals);
    if (quantized != null) {
      options.put("x_format", quantized.codes());
      options.put("x_group", quantized.group() == QuantizedX.WHOLE_ROW ? "K" : quantized.group());
    }
    options.putFirst("dtype", dtype);
    return options;
  }

  /** As in {@code f16}, or {@code dtype bf16, x_format fp8, x_group 128}. */
  @Override
  public String toString() {
    return options().size() == 1
        ? dtype.toString()
        : options().entrySet().stream()
            .map(option -> option.getKey() + " " + option.getValue())
            .collect(Collectors.joining(", "));
  }
}
