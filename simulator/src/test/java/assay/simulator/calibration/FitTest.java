package assay.simulator.calibration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import assay.reference.device.Argument;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Launch;
import assay.simulator.Simulator;
import assay.simulator.calibration.StreamKernel.Kind;
import assay.simulator.calibration.Walk.Layout;
import assay.simulator.internal.time.Demand;
import assay.simulator.internal.time.DeviceFile;
import assay.simulator.internal.time.Parameter;
import assay.simulator.internal.time.TimeModel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FitTest {
  private static final List<Trial> ALL = Microbenchmarks.of(DeviceLimits.H100);
  private static final List<Trial> SOME = ALL.subList(0, 60);
  private static final List<Demand> DEMANDS =
      SOME.stream().map(trial -> Fit.demand(trial, DeviceLimits.H100)).toList();

  private static double[] estimates(DeviceFile device) {
    var model = new TimeModel(device);
    return DEMANDS.stream().mapToDouble(demand -> model.estimate(demand).microseconds()).toArray();
  }

  @Test
  void aFitFindsTheDeviceThatMadeTheTimesDespiteAnOutlier() {
    var values = new EnumMap<>(DeviceFile.find("h100").parameters());
    values.put(Parameter.DRAM_GB_PER_S, 900.0);
    values.put(Parameter.LAUNCH_US, 2.5);
    double[] times = estimates(new DeviceFile(DeviceLimits.H100, values));
    times[7] *= 10;
    DeviceFile found = new Fit(DeviceLimits.H100, DEMANDS, times).solve().device();
    assertThat(found.get(Parameter.DRAM_GB_PER_S)).isCloseTo(900, withinPercentage(5));
    assertThat(found.get(Parameter.LAUNCH_US)).isCloseTo(2.5, withinPercentage(5));
  }

  /** Fails when the model or a microbenchmark changes, and the files are not made again. */
  @ParameterizedTest
  @ValueSource(strings = {"h100", "h200"})
  void eachShippedDeviceGivesItsGpusMeasurements(String name) {
    Measurements measured =
        Measurements.read(Path.of("../docs/measurements", name + "-calibration.tsv"));
    DeviceFile device = DeviceFile.find(name);
    assertThat(device.limits()).isEqualTo(measured.device());
    assertThat(ALL).allMatch(trial -> measured.has(trial.name()));
    double[] estimates = estimates(device);
    var errors = new ArrayList<Double>();
    for (int i = 0; i < estimates.length; i++) {
      errors.add(Math.abs(estimates[i] / measured.time(SOME.get(i).name()) - 1));
    }
    errors.sort(null);
    assertThat(errors.get(errors.size() / 2)).isLessThan(0.07);
    assertThat(errors.get(errors.size() * 9 / 10)).isLessThan(0.25);
  }

  @Test
  void theBenchRotatesOnlyTheColdOperand() {
    Trial trial = Walk.of(StreamKernel.of(Kind.DOT, 16, 1), Layout.BLOCK, 2, 1, 1).trial();
    var seen = new ArrayList<Launch>();
    try (var device = new Simulator(1)) {
      Bench.Stopwatch stopwatch =
          (kernel, launches, _) -> {
            launches.forEach(launch -> device.launch(kernel, launch));
            seen.addAll(launches);
            return 1;
          };
      new Bench(device, stopwatch, 4096).measure(trial);
    }
    assertThat(seen.stream().map(launch -> address(launch, 0) - address(seen.getFirst(), 0)))
        .containsExactly(0L, 1024L, 2048L, 3072L);
    assertThat(seen.stream().map(launch -> address(launch, 1)).distinct()).hasSize(1);
  }

  private static long address(Launch launch, int argument) {
    return ((Argument.Pointer) launch.arguments().get(argument)).buffer().address();
  }
}
