package assay.reference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import assay.reference.format.Weights;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InputTest {
  private static Tensor zeros(long... sizes) {
    return Tensor.zeros(DType.F32, Shape.of(sizes));
  }

  private static Weights weights(long... sizes) {
    return new DenseWeights(zeros(sizes), Layout.NK);
  }

  private static List<String> pairs(Input input) {
    return IntStream.range(0, input.pairs())
        .mapToObj(p -> input.lhs(p) + "x" + input.rhs(p))
        .toList();
  }

  @Test
  void oneMatrixServesAllLeadingAxesAsRows() {
    Input input = Input.of(weights(5, 4), zeros(2, 3, 4));
    assertThat(input.workload()).isEqualTo(Workload.ofRows(6));
    assertThat(input.outputShape()).isEqualTo(Shape.of(2, 3, 5));
    assertThat(Input.of(weights(5, 4), zeros(4)).outputShape()).isEqualTo(Shape.of(5));
  }

  @Test
  void batchesBroadcast() {
    Input input = Input.of(weights(3, 5, 4), zeros(2, 1, 7, 4));
    assertThat(pairs(input)).containsExactly("0x0", "0x1", "0x2", "1x0", "1x1", "1x2");
    assertThat(input.outputShape()).isEqualTo(Shape.of(2, 3, 7, 5));
    assertThat(Input.of(weights(3, 5, 4), zeros(4)).outputShape()).isEqualTo(Shape.of(3, 5));
  }

  @Test
  void aMissingIndexArrayCountsThroughItsOperand() {
    Tensor experts = Tensor.ofIntegers(DType.U32, Shape.of(2, 2), 3, 0, 1, 1);
    Input input = Input.gather(weights(4, 5, 4), zeros(2, 1, 1, 4), null, experts);
    assertThat(pairs(input)).containsExactly("0x3", "0x0", "1x1", "1x1");
    assertThat(input.outputShape()).isEqualTo(Shape.of(2, 2, 1, 5));
  }

  @Test
  void refusesWhatDoesNotFit() {
    Tensor outside = Tensor.ofIntegers(DType.I32, Shape.of(2), 0, -1);
    assertThatThrownBy(() -> Input.gather(weights(4, 5, 4), zeros(1, 4), null, outside))
        .hasMessage("rhs_indices[1] is -1, out of range for 4 matrices");
    assertThatThrownBy(() -> Input.of(weights(5, 4), zeros(1, 3))).hasMessageContaining("K = 4");
    assertThatThrownBy(() -> Input.of(weights(3, 5, 4), zeros(2, 1, 4)))
        .hasMessageContaining("do not broadcast");
    Input other = Input.of(weights(6, 4), zeros(1, 4));
    assertThatThrownBy(() -> Product.of(weights(5, 4), FloatType.F32).check(other))
        .hasMessageContaining("another shape");
  }
}
