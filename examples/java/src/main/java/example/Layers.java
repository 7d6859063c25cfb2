package example;

import assay.files.Entry;
import assay.files.Model;
import assay.reference.Backend;
import assay.reference.CpuBackend;
import assay.reference.PreparedProduct;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.nio.file.Path;

/** Multiplies by a model's weights, in whatever format it stores them. */
public final class Layers {
  private Layers() {}

  /** Returns the output of the layer {@code name} for one row of activations. */
  public static float[] apply(Path path, String name, float[] x) {
    try (Model model = Model.open(path);
        Backend backend = new CpuBackend()) {
      for (Entry entry : model.entries()) {
        if (entry instanceof Entry.Matmul layer && layer.name().equals(name)) {
          // An engine would prepare each layer once, and keep it for every token.
          try (PreparedProduct prepared = backend.prepare(layer.product())) {
            Tensor row = Tensor.ofFloats(layer.product().type(), Shape.of(x.length), x);
            return prepared.multiply(row).toFloats();
          }
        }
      }
      throw new IllegalArgumentException(path + " has no layer " + name);
    }
  }
}
