package assay.cuda.internal.run;

import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.Samples;
import assay.reference.DType;
import assay.reference.Input;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import assay.reference.format.Weights;
import java.util.List;
import org.junit.jupiter.api.Test;

class StrideTest {
  @Test
  void stridesNameEveryPairOfEveryBroadcast() {
    for (int ones = 0; ones < 64; ones++) {
      Input input = input(batch(ones % 8), batch(ones / 8));
      int pair = 0;
      for (Stride stride : Stride.of(input)) {
        assertThat(stride.firstPair()).isEqualTo(pair);
        for (int i = 0; i < stride.pairs(); i++, pair++) {
          assertThat(stride.firstX() + i * stride.xStep()).isEqualTo(input.lhs(pair));
          assertThat(stride.firstMatrix() + i * stride.matrixStep()).isEqualTo(input.rhs(pair));
        }
      }
      assertThat(pair).isEqualTo(input.pairs());
    }
  }

  @Test
  void aWholeBatchIsOneStride() {
    assertThat(Stride.of(input(batch(0), batch(0))))
        .isEqualTo(List.of(new Stride(0, 24, 0, 1, 0, 1)));
    assertThat(Stride.of(input(batch(7), batch(0))))
        .isEqualTo(List.of(new Stride(0, 24, 0, 0, 0, 1)));
  }

  /** 2 x 3 x 4, with a 1 for each bit that is set. */
  private static Shape batch(int ones) {
    return Shape.of((ones & 4) > 0 ? 1 : 2, (ones & 2) > 0 ? 1 : 3, (ones & 1) > 0 ? 1 : 4);
  }

  private static Input input(Shape xBatch, Shape stack) {
    Weights weights = new Samples(1).weights(new DenseFormat(F16, Layout.KN), F16, stack, 1, 1);
    return Input.of(weights, Tensor.zeros(DType.F16, xBatch.append(1, 1)));
  }
}
