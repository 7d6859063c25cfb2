package assay.files;

import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.Quantizers;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against ONNX Runtime's own quantizer, on ragged rows and on zero, constant and tied blocks. */
class OnnxQuantizerTest {
  @ParameterizedTest
  @CsvSource({"float32-k37-g16, 16", "float16-k70-g32, 32", "float16-k32-g16, 16"})
  void matchesBitForBit(String name, int group) {
    try (Safetensors file =
        Safetensors.open(Fixtures.resource("quantizer/onnxruntime.safetensors"))) {
      for (int bits : List.of(2, 4, 8)) {
        for (var zeros : List.of(NBitsFormat.ZeroPoints.NONE, NBitsFormat.ZeroPoints.PACKED)) {
          NBitsWeights ours =
              Quantizers.nbits(file.tensor(name + ".w"), new NBitsFormat(bits, group, zeros));
          String prefix = name + "." + bits + "." + zeros + ".";
          CaseFile.buffers(Product.of(ours, FloatType.F32))
              .forEach(
                  (key, tensor) ->
                      Fixtures.assertSame(prefix + key, tensor, file.tensor(prefix + key)));
        }
      }
    }
  }
}
