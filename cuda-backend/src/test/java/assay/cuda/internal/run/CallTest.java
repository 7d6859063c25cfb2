package assay.cuda.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.Dim3;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import org.junit.jupiter.api.Test;

class CallTest {
  @Test
  void aCallTooLargeForOneGridIsCoveredBySeveral() {
    var weights = new DenseWeights(Tensor.zeros(DType.F16, Shape.of(9, 1)), Layout.NK);
    var operands = new Operands(0, 0, 1, 0, 0, new Workload(8 * 65_535 + 1, 65_537, false));
    assertThat(new Call(Product.of(weights, FloatType.F16), weights.k(), 0, operands).parts(8, 8))
        .extracting(Call.Part::grid)
        .containsExactly(
            new Dim3(2, 65_535, 65_535),
            new Dim3(2, 1, 65_535),
            new Dim3(2, 65_535, 2),
            new Dim3(2, 1, 2));
  }
}
