package assay.cli.profile;

import assay.cli.output.Json;
import assay.cli.output.Text;
import assay.cuda.CudaBackend;
import assay.cuda.Profiler;
import assay.golden.Expected;
import assay.golden.Judgement;
import assay.golden.Oracle;
import assay.golden.Verdict;
import assay.reference.Backend;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.KernelFaultException;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.device.Estimate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** Checks calls on a backend, then times them: on its device if it has one, else on the host. */
final class ProfileTimer implements AutoCloseable {
  private static final long STEADY_NANOS = 2_000_000_000;
  private static final long MAX_WARM_UP_NANOS = 5 * STEADY_NANOS;
  private static final double GAIN = 0.9;
  private static final long SAMPLE_NANOS = 20_000_000;
  private static final int SAMPLES = 15;

  /** Simulating all of a larger call would take far longer than its estimate. */
  private static final int MOST_SIMULATED_TERMS = 1 << 18;

  private final Backend backend;
  private final int threads;
  private final @Nullable Profiler profiler;

  /** Owns the backend. */
  ProfileTimer(Backend backend, int threads) {
    this.backend = backend;
    this.threads = threads;
    profiler = backend instanceof CudaBackend cuda ? new Profiler(cuda) : null;
  }

  /** The fields that say where the figures come from. */
  Json describe(Json json) {
    json.put("backend", backend.name()).put("device", backend.description());
    return estimates() ? json.put("estimated", true) : json;
  }

  String description() {
    String caveat =
        estimates()
            ? ". Every time is an estimate, and only small calls are checked ('verify' checks any)"
            : "";
    return backend.name() + ": " + backend.description() + caveat;
  }

  /** What follows a figure that is derived from the times. */
  String label() {
    return estimates() ? " (estimated)" : "";
  }

  Backend backend() {
    return backend;
  }

  /** Null for a backend that is timed on the host. */
  @Nullable Profiler profiler() {
    return profiler;
  }

  /** The kernel that each M gets. */
  List<String> kernels(Product product, List<Integer> rows) {
    List<Input> inputs = rows.stream().map(m -> ProfileWeights.input(product, m)).toList();
    return plans(product, inputs).stream().map(Plan::kernel).toList();
  }

  Plan plan(Product product, Input input) {
    return plans(product, List.of(input)).getFirst();
  }

  /** Throws if the call is wrong, and returns false if it is too large to simulate. */
  boolean check(Product product, Input input) {
    if (!canCheck(product, input.pairs(), input.rows())) {
      return false;
    }
    try (PreparedProduct prepared = backend.prepare(product)) {
      verify(product, prepared, input);
      return true;
    }
  }

  List<ProfileResult> measure(Product product, List<Integer> rows) {
    List<Input> inputs = rows.stream().map(m -> ProfileWeights.input(product, m)).toList();
    List<String> kernels;
    List<Double> times = List.of();
    boolean checked = canCheck(product, inputs.getFirst().pairs(), Collections.max(rows));
    if (!checked) {
      kernels = kernels(product, rows);
    } else {
      try (PreparedProduct prepared = backend.prepare(product)) {
        kernels = inputs.stream().map(input -> verify(product, prepared, input)).toList();
        if (profiler == null) {
          times = inputs.stream().map(input -> timeOnHost(prepared, input)).toList();
        }
      }
    }
    List<Estimate> estimates = List.of();
    if (profiler != null && profiler.estimates()) {
      estimates = profiler.estimate(product, inputs);
      times = estimates.stream().map(Estimate::microseconds).toList();
    } else if (profiler != null) {
      times = profiler.time(product, inputs);
    }
    OptionalDouble none = OptionalDouble.empty();
    OptionalDouble floor = profiler == null ? none : profiler.readFloor(product, inputs.getFirst());
    var results = new ArrayList<ProfileResult>();
    for (int i = 0; i < inputs.size(); i++) {
      results.add(
          new ProfileResult(
              product.signature(),
              rows.get(i),
              kernels.get(i),
              times.get(i),
              checked,
              estimates() || (profiler != null && floor.isEmpty()),
              estimates.stream().skip(i).findFirst(),
              floor,
              profiler == null ? none : profiler.cublas(product, inputs.get(i))));
    }
    return results;
  }

  @Override
  public void close() {
    if (profiler != null) {
      profiler.close();
    }
    backend.close();
  }

  private boolean estimates() {
    return profiler != null && profiler.estimates();
  }

  private boolean canCheck(Product product, int pairs, int rows) {
    return !estimates()
        || (double) product.k() * product.n() * pairs * rows <= MOST_SIMULATED_TERMS;
  }

  private List<Plan> plans(Product product, List<Input> inputs) {
    if (profiler != null) {
      return profiler.plans(product, inputs);
    }
    try (PreparedProduct prepared = backend.prepare(product)) {
      return inputs.stream().map(input -> prepared.plan(input.workload())).toList();
    }
  }

  /** Returns the kernel's name. */
  private String verify(Product product, PreparedProduct prepared, Input input) {
    Plan plan = prepared.plan(input.workload());
    Expected expected = Oracle.of(product, plan.contract()).withThreads(threads).expect(input);
    Judgement judgement = expected.judgeWithoutCeiling(prepared.multiply(input));
    String call =
        "%s at %s M=%s was not timed: "
            .formatted(plan.kernel(), Text.shape(product.signature()), input.rows());
    if (judgement.verdict() == Verdict.FAIL) {
      throw new KernelFaultException(call + judgement.summary());
    }
    if (judgement.verdict() != Verdict.PASS) {
      throw new CannotCheckException(call + judgement.summary());
    }
    return plan.kernel();
  }

  private static double timeOnHost(PreparedProduct prepared, Input input) {
    Tensor y = prepared.multiply(input);
    return timeOnHost(() -> prepared.multiply(input, y));
  }

  static double timeOnHost(Runnable call) {
    warmUp(call);
    return DoubleStream.generate(() -> repeat(call, SAMPLE_NANOS))
        .limit(SAMPLES)
        .sorted()
        .toArray()[SAMPLES / 2];
  }

  /** Vector code is many times slower until the JIT is done, so this waits for gains to stop. */
  private static void warmUp(Runnable call) {
    long start = System.nanoTime();
    long lastGain = start;
    double best = Double.POSITIVE_INFINITY;
    for (long now = start;
        now - lastGain < STEADY_NANOS && now - start < MAX_WARM_UP_NANOS;
        now = System.nanoTime()) {
      double time = repeat(call, SAMPLE_NANOS);
      if (time < GAIN * best) {
        best = time;
        lastGain = System.nanoTime();
      }
    }
  }

  /** The mean microseconds of as many calls as fill the time. */
  private static double repeat(Runnable call, long nanos) {
    long start = System.nanoTime();
    long calls = 0;
    long elapsed;
    do {
      call.run();
      calls++;
      elapsed = System.nanoTime() - start;
    } while (elapsed < nanos);
    return elapsed / 1000.0 / calls;
  }
}
