package example;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.junit.MatmulArbitraries;
import assay.golden.junit.MatmulAssertions;
import assay.golden.junit.MatmulProblem;
import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class MyKernelTest {
  private static final int MOST_TERMS = 1 << 16;

  @Provide
  Arbitrary<MatmulProblem> problems() {
    Computes dense = Computes.of(new DenseFormat(FloatType.F16, Layout.NK), FloatType.F16);
    return MatmulArbitraries.problems(Claim.of(List.of(dense)), MOST_TERMS);
  }

  @Property(tries = 200, seed = "1")
  void isRight(@ForAll("problems") MatmulProblem problem) {
    float[] x = problem.input().x().toFloats();
    float[] w = problem.product().weights().dequantize(FloatType.F32).toFloats();
    float[] y = MyKernel.multiply(x, w, problem.shape().k());
    MatmulAssertions.assertRight(
        problem, Tensor.ofFloats(FloatType.F16, problem.input().outputShape(), y));
  }
}
