package assay.cuda;

import static assay.cuda.EveryKernel.NF4;
import static assay.cuda.EveryKernel.WHOLE_STEPS;
import static assay.cuda.SmallDevice.SWEEP_K;
import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;

import assay.cuda.SmallDevice.Fit;
import assay.golden.Samples;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.Weights;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each entry of sweep.cuh. The last block reaches back over tiles that are not its own. */
@Tag("sweep")
class SweepTest {
  private static final SmallParity SMALL = new SmallParity(90);

  private final Samples samples = new Samples(6);

  @AfterAll
  static void close() {
    SMALL.close();
  }

  @ParameterizedTest
  @MethodSource("assay.cuda.EveryKernel#byteFormats")
  void everyKindOfByteRecord(Format format) {
    SmallDevice.SWEEPS.forEach(fit -> check(fit, format, F32, SWEEP_K));
    check(new Fit("sweep_1x16", 1, 19), format, F32, SWEEP_K);
    check(new Fit("sweep_4x16", 3, 19), format, F32, 512);
    check(new Fit("sweep_4x32", 6, 61), format, F32, 2048);
  }

  @ParameterizedTest
  @FieldSource("assay.cuda.SmallDevice#SWEEPS")
  void otherRecordsAndTypes(Fit fit) {
    check(fit, WHOLE_STEPS, F16, SWEEP_K);
    check(fit, new NBitsFormat(4, 128, NBitsFormat.ZeroPoints.NONE), BF16, SWEEP_K);
    FloatType type = List.of(FloatType.values()).get(SmallDevice.SWEEPS.indexOf(fit) % 3);
    check(fit, NF4, type, SWEEP_K);
    check(fit, GgufFormat.Q4_K, type, SWEEP_K);
    check(fit, GgufFormat.Q5_1, BF16, SWEEP_K - 96);
  }

  @ParameterizedTest
  @CsvSource({"sweep_batch, 1", "sweep_4x32, 5"})
  void gatheredExpertsWithTheirOwnBiases(String entry, int m) {
    Weights experts = samples.weights(GgufFormat.Q2_K, F16, Shape.of(3), 20, 768);
    Product product =
        Product.of(experts, F16).withBiasPerMatrix(samples.gaussian(F16, Shape.of(3, 20), 1));
    Tensor x = samples.gaussian(F16, Shape.of(2, m, 768), 1);
    Tensor lhs = Tensor.ofIntegers(DType.U32, Shape.of(3), 1, 0, 1);
    Tensor rhs = Tensor.ofIntegers(DType.U32, Shape.of(3), 2, 1, 0);
    SMALL.check(entry, product, Input.gather(experts, x, lhs, rhs));
  }

  private void check(Fit fit, Format format, FloatType type, int k) {
    Product product =
        Product.of(samples.weights(format, type, fit.n(), k), type)
            .withAlpha(0.5f)
            .withBias(samples.gaussian(type, Shape.of(fit.m(), fit.n()), 1), 2);
    SMALL.check(fit.entry(), product, Parity.gaussian(samples, product, fit.m()));
  }
}
