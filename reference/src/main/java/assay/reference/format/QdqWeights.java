package assay.reference.format;

import assay.reference.Shape;
import assay.reference.format.part.Parts;
import java.util.LinkedHashMap;
import java.util.Map;

/** A DequantizeLinear's inputs as the weights of a product. */
public final class QdqWeights implements Weights {
  private final LinearQuantized quantized;
  private final QdqFormat format;

  public QdqWeights(LinearQuantized quantized, Layout layout) {
    Shape shape = quantized.codes().shape();
    Checks.matrices("the quantized weight", shape);
    int group = (int) quantized.run(shape.rank() - (layout == Layout.NK ? 1 : 2));
    this.quantized = quantized;
    format =
        new QdqFormat(quantized.codes().dtype(), group, quantized.zeroPoints() != null, layout);
  }

  public LinearQuantized quantized() {
    return quantized;
  }

  static QdqWeights restore(Settings settings, Parts parts) {
    return new QdqWeights(
        new LinearQuantized(
            parts.require("weight"),
            parts.require("scales"),
            parts.find("zero_points"),
            settings.required("axis"),
            settings.required("block_size")),
        Layout.of(settings));
  }

  @Override
  public Parts parts() {
    return Parts.NONE
        .with("weight", quantized.codes())
        .with("scales", quantized.scales())
        .with("zero_points", quantized.zeroPoints());
  }

  @Override
  public Map<String, String> attributes() {
    var attributes = new LinkedHashMap<String, String>();
    attributes.put("codes_type", quantized.codes().dtype().toString());
    attributes.put("axis", Integer.toString(quantized.axis()));
    attributes.put("block_size", String.valueOf(quantized.blockSize()));
    return attributes;
  }

  @Override
  public QdqFormat format() {
    return format;
  }

  @Override
  public Shape shape() {
    return quantized.codes().shape();
  }
}
