package assay.cli.profile;

import assay.files.io.OutputFile;
import assay.reference.AssayException;
import assay.reference.BadInputException;
import assay.reference.KernelFaultException;
import assay.reference.device.DeviceLimits;
import assay.simulator.calibration.Measurements;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Measures what a file lacks, and saves as it goes, so that a run that is cut short can go on. */
final class MeasuringSession implements AutoCloseable {
  private static final long SAVE_NANOS = 1_000_000_000;

  private final @Nullable Path file;
  private final Measurements measurements;
  private final Consumer<String> warn;
  private long saved;

  MeasuringSession(@Nullable Path file, DeviceLimits device, Consumer<String> warn) {
    this.file = file;
    this.warn = warn;
    measurements =
        file != null && Files.exists(file) ? Measurements.read(file) : Measurements.none(device);
    if (!measurements.device().equals(device)) {
      throw new BadInputException(
          "%s: has the measurements of %s, but this is %s"
              .formatted(file, measurements.device().name(), device.name()));
    }
    save();
  }

  Measurements measurements() {
    return measurements;
  }

  boolean lacks(List<String> names) {
    return !measurements.times().keySet().containsAll(names);
  }

  /**
   * Records a time for each name, unless all have been tried. A failure is recorded too, and only a
   * kernel's fault is thrown, since the GPU runs nothing more in this process after one.
   */
  void measure(List<String> names, Supplier<List<Double>> timing) {
    if (!lacks(names)) {
      return;
    }
    names.forEach(name -> measurements.times().put(name, Double.NaN));
    try {
      List<Double> times = timing.get();
      for (int i = 0; i < names.size(); i++) {
        measurements.times().put(names.get(i), times.get(i));
      }
    } catch (KernelFaultException e) {
      throw new KernelFaultException(names.getFirst() + ": " + e.getMessage());
    } catch (AssayException e) {
      warn.accept(names.getFirst() + " was not measured: " + e.getMessage());
    }
    if (System.nanoTime() - saved > SAVE_NANOS) {
      save();
    }
  }

  @Override
  public void close() {
    save();
  }

  private void save() {
    if (file != null) {
      OutputFile.writeString(file, measurements.text());
    }
    saved = System.nanoTime();
  }
}
