package assay.reference.format;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Every GGUF type against the values that ggml gives. A new type needs its file in the resources.
 */
class GgufTypesTest {
  private static final Shape SHAPE = Shape.of(2, 512);

  private static MemorySegment sample(GgufFormat format) throws IOException {
    String name = "/gguf/" + format.name().toLowerCase(Locale.ROOT) + ".bin";
    try (InputStream in = GgufTypesTest.class.getResourceAsStream(name)) {
      assertThat(in).as(name).isNotNull();
      return MemorySegment.ofArray(in.readAllBytes());
    }
  }

  private static GgufWeights weights(GgufFormat format) throws IOException {
    return new GgufWeights(format, SHAPE, sample(format).asSlice(0, format.bytes(SHAPE)));
  }

  private static float[] expected(GgufFormat format) throws IOException {
    return new Tensor(DType.F32, SHAPE, sample(format).asSlice(format.bytes(SHAPE))).toFloats();
  }

  @ParameterizedTest
  @EnumSource
  void decodesAsGgmlDoes(GgufFormat format) throws IOException {
    assertThat(weights(format).dequantize(FloatType.F32).toFloats()).isEqualTo(expected(format));
  }

  /** The generators write blocks that way. */
  @ParameterizedTest
  @EnumSource
  void writingEachFieldBackGivesTheSameWeights(GgufFormat format) throws IOException {
    Tensor stored = weights(format).parts().require("weight");
    Part part = format.parts(FloatType.F32, 2, 512).getFirst();
    Tensor copy = part.allocate(Shape.SCALAR);
    copy.data().fill((byte) 0xa5);
    for (Field field : part.fields()) {
      int[] codes = field.newLine();
      for (int line = 0; line < field.lines(); line++) {
        part.read(stored, 0, field, line, codes);
        part.write(copy, 0, field, line, codes);
      }
    }
    assertThat(new GgufWeights(format, SHAPE, copy.data()).dequantize(FloatType.F32).toFloats())
        .isEqualTo(expected(format));
  }
}
