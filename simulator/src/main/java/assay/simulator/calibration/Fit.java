package assay.simulator.calibration;

import assay.ptx.ModuleSyntax;
import assay.reference.BadInputException;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.memory.GlobalBuffer;
import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.ops.LoadedModule;
import assay.simulator.internal.time.Demand;
import assay.simulator.internal.time.DeviceFile;
import assay.simulator.internal.time.Parameter;
import assay.simulator.internal.time.Residents;
import assay.simulator.internal.time.TimeModel;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;

/**
 * Finds the parameters with which the model best gives the microbenchmarks' times, by
 * Levenberg-Marquardt on the logarithms of both. Large errors count linearly, so that an odd trial
 * does not bend the rest, and a parameter that no trial shows stays at its starting value.
 */
public final class Fit {
  private static final Parameter[] PARAMETERS = Parameter.values();

  /** The relative error from which a trial's weight falls. */
  private static final double OUTLIER = 0.05;

  /** The pull of a starting value, beside a trial's of 1. */
  private static final double PULL = 0.05;

  private static final double NUDGE = 1e-4;
  private static final double LONGEST_STEP = 0.5;
  private static final int ROUNDS = 100;

  private final DeviceLimits device;
  private final List<Demand> demands;
  private final double[] times;

  /** A fitted device. */
  public static final class Result {
    private final DeviceFile device;
    private final List<Double> errors;

    private Result(DeviceFile device, List<Double> errors) {
      this.device = device;
      this.errors = errors;
    }

    /** The text of its device file. */
    public String text() {
      return device.text();
    }

    /** Each trial's error, as a share of its time, ascending. */
    public List<Double> errors() {
      return errors;
    }

    DeviceFile device() {
      return device;
    }
  }

  /** {@code times} are the microseconds that the launches with these demands took. */
  Fit(DeviceLimits device, List<Demand> demands, double[] times) {
    this.device = device;
    this.demands = demands;
    this.times = times;
  }

  /** Fits the trials that have a time, which must be most of them. */
  public static Result of(Measurements measurements, List<Trial> trials) {
    List<Trial> measured = trials.stream().filter(t -> measurements.has(t.name())).toList();
    if (2 * measured.size() < trials.size()) {
      throw new BadInputException(
          "only %s of the %s microbenchmarks have a time, and a fit needs half"
              .formatted(measured.size(), trials.size()));
    }
    DeviceLimits device = measurements.device();
    return new Fit(
            device,
            measured.parallelStream().map(trial -> demand(trial, device)).toList(),
            measured.stream().mapToDouble(trial -> measurements.time(trial.name())).toArray())
        .solve();
  }

  /** No microbenchmark looks at its data, so the buffers stay empty. */
  static Demand demand(Trial trial, DeviceLimits device) {
    var memory = new GlobalMemory();
    var buffers = new HashMap<String, DeviceBuffer>();
    Residents residents = Residents.none();
    for (Trial.Operand operand : trial.operands()) {
      var buffer = GlobalBuffer.allocate(memory, operand.name(), operand.bytes());
      buffers.put(operand.name(), buffer);
      if (operand.role() == Trial.Role.WARM) {
        residents.warm().add(buffer.region());
      }
    }
    var module =
        new LoadedModule(ModuleSyntax.parse(trial.name(), trial.ptx()), memory, Architecture.H100);
    return Demand.of(
        module.link(trial.entry()),
        trial.launch().apply(buffers),
        memory,
        device,
        residents,
        trial.overlap());
  }

  Result solve() {
    double[] logs = new double[PARAMETERS.length];
    double damping = 1;
    for (int round = 0; round < ROUNDS; round++) {
      double[] next = step(logs, damping);
      boolean better = loss(next) < loss(logs);
      logs = better ? next : logs;
      damping *= better ? 0.3 : 4;
    }
    List<Double> errors =
        Arrays.stream(residuals(logs)).map(r -> Math.abs(Math.expm1(r))).sorted().boxed().toList();
    return new Result(deviceAt(logs), errors);
  }

  private double[] step(double[] logs, double damping) {
    int count = logs.length;
    double[] residuals = residuals(logs);
    double[] weights =
        Arrays.stream(residuals)
            .map(r -> Math.sqrt(OUTLIER / Math.max(OUTLIER, Math.abs(r))))
            .toArray();
    var slopes = new DMatrixRMaj(times.length + 2 * count, count);
    var wanted = new DMatrixRMaj(times.length + 2 * count, 1);
    for (int p = 0; p < count; p++) {
      double[] nudged = logs.clone();
      nudged[p] += NUDGE;
      double[] moved = residuals(nudged);
      for (int i = 0; i < times.length; i++) {
        slopes.set(i, p, weights[i] * (moved[i] - residuals[i]) / NUDGE);
        wanted.set(i, 0, -weights[i] * residuals[i]);
      }
      slopes.set(times.length + p, p, pull(p));
      wanted.set(times.length + p, 0, -pull(p) * logs[p]);
      slopes.set(times.length + count + p, p, Math.sqrt(damping));
    }
    var change = new DMatrixRMaj(count, 1);
    double[] next = logs.clone();
    if (CommonOps_DDRM.solve(slopes, wanted, change)) {
      Arrays.setAll(next, p -> logs[p] + Math.clamp(change.get(p), -LONGEST_STEP, LONGEST_STEP));
    }
    return next;
  }

  private double loss(double[] logs) {
    return Arrays.stream(residuals(logs))
            .map(Math::abs)
            .map(r -> r < OUTLIER ? r * r : OUTLIER * (2 * r - OUTLIER))
            .sum()
        + IntStream.range(0, logs.length).mapToDouble(p -> Math.pow(pull(p) * logs[p], 2)).sum();
  }

  /** Times show only cycles over the clock, so L1's one line a cycle defines the cycle. */
  private static double pull(int parameter) {
    return PARAMETERS[parameter] == Parameter.LINE_CYCLES ? 1 / PULL : PULL;
  }

  private double[] residuals(double[] logs) {
    var model = new TimeModel(deviceAt(logs));
    double[] residuals = new double[times.length];
    Arrays.setAll(
        residuals, i -> Math.log(model.estimate(demands.get(i)).microseconds() / times[i]));
    return residuals;
  }

  private DeviceFile deviceAt(double[] logs) {
    var values = new EnumMap<Parameter, Double>(Parameter.class);
    for (int p = 0; p < logs.length; p++) {
      values.put(PARAMETERS[p], PARAMETERS[p].start * Math.exp(logs[p]));
    }
    return new DeviceFile(device, values);
  }
}
