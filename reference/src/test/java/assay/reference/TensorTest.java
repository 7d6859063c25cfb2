package assay.reference;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TensorTest {
  private static Tensor counting(DType dtype, long... sizes) {
    Shape shape = Shape.of(sizes);
    return Tensor.ofIntegers(dtype, shape, LongStream.range(0, shape.count()).toArray());
  }

  @Test
  void nibblesPackLowFirstAndKeepTheirSign() {
    Tensor tensor = Tensor.ofIntegers(DType.I4, Shape.of(3), 1, -2, -8);
    assertThat(tensor.data().toArray(JAVA_BYTE)).containsExactly(0xe1, 0x08);
    assertThat(tensor.getLong(1)).isEqualTo(-2);
    assertThat(tensor.getBits(2)).isEqualTo(8);
  }

  @Test
  void transposeCrossesTileEdgesInEveryMatrix() {
    Tensor transposed = counting(DType.U16, 2, 33, 70).transpose();
    assertThat(transposed.shape()).isEqualTo(Shape.of(2, 70, 33));
    for (long i = 0; i < transposed.count(); i++) {
      assertThat(transposed.getLong(i)).isEqualTo(i / 2310 * 2310 + i % 33 * 70 + i / 33 % 70);
    }
  }

  @Test
  void permuteMovesAxes() {
    Tensor moved = counting(DType.U8, 2, 1, 3).permute(2, 0, 1);
    assertThat(moved.shape()).isEqualTo(Shape.of(3, 2, 1));
    assertThat(moved.data().toArray(JAVA_BYTE)).containsExactly(0, 3, 1, 4, 2, 5);
  }

  @Test
  void refusesSizesThatLie() {
    assertThatThrownBy(() -> Shape.of(1L << 40, 1L << 40)).hasMessageContaining("too large");
    assertThatThrownBy(() -> Shape.of(2, -1)).hasMessageContaining("negative");
    assertThatThrownBy(() -> new Tensor(DType.F16, Shape.of(3), MemorySegment.ofArray(new byte[5])))
        .hasMessage("f16 [3] takes 6 bytes, but has 5");
  }
}
