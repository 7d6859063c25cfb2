package assay.cli.profile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import assay.reference.device.DeviceLimits;
import assay.simulator.calibration.Measurements;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MeasuringSessionTest {
  @Test
  void aSecondRunGoesOnAfterTheTrialThatFaulted(@TempDir Path folder) {
    Path file = folder.resolve("times.tsv");
    var warnings = new ArrayList<String>();
    try (var session = new MeasuringSession(file, DeviceLimits.H100, warnings::add)) {
      session.measure(List.of("a"), () -> List.of(1.5));
      session.measure(List.of("b"), () -> fail(new CannotCheckException("no room")));
      assertThatThrownBy(
              () -> session.measure(List.of("c"), () -> fail(new KernelFaultException("trap"))))
          .hasMessage("c: trap");
    }
    try (var session = new MeasuringSession(file, DeviceLimits.H100, warnings::add)) {
      List.of("a", "b", "c", "d")
          .forEach(name -> session.measure(List.of(name), () -> List.of(9.0)));
    }
    assertThat(warnings).containsExactly("b was not measured: no room");
    assertThat(Measurements.read(file).times().values())
        .containsExactly(1.5, Double.NaN, Double.NaN, 9.0);
    var other = new DeviceLimits("NVIDIA A100", 80, 108, 1 << 17);
    assertThatThrownBy(() -> new MeasuringSession(file, other, warnings::add).close())
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("measurements of NVIDIA H100");
  }

  private static List<Double> fail(RuntimeException failure) {
    throw failure;
  }
}
