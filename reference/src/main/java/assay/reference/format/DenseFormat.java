package assay.reference.format;

import assay.reference.FloatType;
import java.util.Arrays;
import java.util.List;

/** Plain floats. */
public record DenseFormat(FloatType type, Layout layout) implements Format {
  static List<DenseFormat> all() {
    return Arrays.stream(Layout.values())
        .flatMap(order -> Arrays.stream(FloatType.values()).map(t -> new DenseFormat(t, order)))
        .toList();
  }

  @Override
  public String id() {
    return layout == Layout.NK ? "dense" : "dense-kn";
  }

  @Override
  public int bits() {
    return type.dtype().bits();
  }

  @Override
  public int group() {
    return 1;
  }

  @Override
  public boolean isQuantized() {
    return false;
  }

  @Override
  public String toString() {
    return id() + " " + type;
  }
}
