package assay.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DispatchTest {
  @ParameterizedTest
  @CsvSource({
    "F16, 1, 256, 1024, dense_gemv, prepacked",
    "BF16, 1, 2048, 1, dense_gemv, M = 1",
    "F16, 2, 256, 1024, dense_gemm, M > 1",
    "F16, 1, 255, 1024, dense_gemm, K < 256",
    "F16, 1, 256, 1025, dense_gemm, N > 1024",
    "F32, 1, 256, 1024, dense_gemm, f32"
  })
  void theGemvHasItsGate(FloatType type, int m, int k, int n, String kernel, String reason) {
    Plan plan = plan(new DenseFormat(type, Layout.KN), type, m, k, n);
    assertThat(plan.kernel()).isEqualTo(kernel);
    assertThat(plan.reason()).contains(reason);
  }

  @Test
  void ggufIsRefused() {
    assertThatThrownBy(() -> plan(GgufFormat.Q4_0, FloatType.F16, 1, 256, 8))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("GGUF");
  }

  @Test
  void gpusBeforeAmpereAreRefused() {
    var signature = new Signature(MlxFormat.affine(4, 64), FloatType.F16, 1, 8, 64);
    var turing = new DeviceLimits("Tesla T4", 75, 40, 65_536);
    assertThatThrownBy(() -> Dispatch.plan(signature, Workload.ofRows(1), turing))
        .isInstanceOf(CannotCheckException.class)
        .hasMessage("the CUDA kernels need sm_80 or later, but Tesla T4 is sm_75");
  }

  private static Plan plan(Format format, FloatType type, int m, int k, int n) {
    return Dispatch.plan(
        new Signature(format, type, 1, n, k), Workload.ofRows(m), DeviceLimits.H100);
  }
}
