package assay.cli;

import assay.files.CaseFile;
import assay.golden.Samples;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.NBitsFormat;
import java.nio.file.Path;
import java.util.Map;

/** A seeded case on disk, with the CPU's output stored in it. */
record StoredCase(Path file, Product product, Input input, Tensor y) {
  static final Format DENSE = new DenseFormat(FloatType.F16, Layout.NK);
  static final Format NBITS = new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED);

  static StoredCase write(Path file, Format format, FloatType type, int m, int k, int n) {
    var samples = new Samples(11);
    Product product = Product.of(samples.weights(format, type, n, k), type);
    Input input = Input.of(product.weights(), samples.gaussian(type, Shape.of(m, k), 1));
    try (PreparedProduct prepared = new CpuBackend().prepare(product)) {
      Tensor y = prepared.multiply(input);
      CaseFile.write(file, product, input, Map.of("y", y), Map.of());
      return new StoredCase(file, product, input, y);
    }
  }
}
