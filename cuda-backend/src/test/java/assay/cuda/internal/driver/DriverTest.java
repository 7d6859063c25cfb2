package assay.cuda.internal.driver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import assay.reference.device.DeviceLimits;
import java.util.List;
import java.util.stream.Stream;
import jcuda.driver.CUresult;
import org.junit.jupiter.api.Test;

/** What the GPU device decides without asking a driver. */
class DriverTest {
  @Test
  void aKernelsFaultIsNotMistakenForTheMachines() {
    assertThat(Status.failure(CUresult.CUDA_ERROR_ILLEGAL_ADDRESS, "read y"))
        .isInstanceOf(KernelFaultException.class)
        .hasMessageContaining("illegal address");
    assertThat(Status.failure(CUresult.CUDA_ERROR_OUT_OF_MEMORY, "allocate y"))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageStartingWith("cannot allocate y: the GPU is out of memory");
    assertThat(Status.failure(CUresult.CUDA_ERROR_NO_DEVICE, "use a GPU"))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("finds no GPU");
  }

  @Test
  void otherPlatformsAreNamed() {
    assertThatCode(() -> Libcuda.checkPlatform("Linux", "amd64")).doesNotThrowAnyException();
    assertThatThrownBy(() -> Libcuda.checkPlatform("Linux", "aarch64"))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageEndingWith("this is Linux on aarch64");
  }

  @Test
  void ptxForAnotherGpuCannotBeChecked() {
    for (String target : List.of("sm_80", "sm_90", "sm_90a")) {
      GpuModule.checkTarget("k.ptx", ".target " + target, DeviceLimits.H100);
    }
    assertThatThrownBy(() -> GpuModule.checkTarget("k.ptx", ".target sm_100", DeviceLimits.H100))
        .isInstanceOf(CannotCheckException.class)
        .hasMessage("k.ptx is for sm_100, but NVIDIA H100 is sm_90");
  }

  @Test
  void parametersAreCountedForTheNamedEntry() {
    String code =
        ".entry ab(.param .u64 ab_param_0, .param .align 8 .b8 ab_param_1[80]) {} .entry a() {}"
            + " .entry c {} .entry d(.param .u32 n) {}";
    assertThat(Stream.of("ab", "a", "c", "d").map(entry -> GpuModule.parameterCount(code, entry)))
        .containsExactly(2, 0, 0, 1);
  }
}
