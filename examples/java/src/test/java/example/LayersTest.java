package example;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import assay.files.Safetensors;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LayersTest {
  @Test
  void multipliesByAModelsWeights(@TempDir Path folder) {
    Tensor weight = Tensor.ofFloats(FloatType.BF16, Shape.of(2, 3), new float[] {1, 2, 3, 4, 5, 6});
    Safetensors.write(
        folder.resolve("model.safetensors"), Map.of("lm_head.weight", weight), Map.of());

    assertArrayEquals(new float[] {5, 11}, Layers.apply(folder, "lm_head", new float[] {1, -1, 2}));
  }
}
