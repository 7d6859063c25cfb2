package assay.cli;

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
import java.util.ArrayList;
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
    return json.put("backend", backend.name()).put("device", backend.description());
  }

  String description() {
    return backend.name() + ": " + backend.description();
  }

  List<ProfileResult> measure(Product product, List<Integer> rows) {
    List<Input> inputs = rows.stream().map(m -> ProfileWeights.input(product, m)).toList();
    List<String> kernels;
    List<Double> times;
    try (PreparedProduct prepared = backend.prepare(product)) {
      kernels = inputs.stream().map(input -> verify(prepared, input)).toList();
      times =
          profiler == null
              ? inputs.stream().map(input -> timeOnHost(prepared, input)).toList()
              : profiler.time(product, inputs);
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
              profiler != null && floor.isEmpty(),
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

  /** Returns the kernel's name. */
  private String verify(PreparedProduct prepared, Input input) {
    Plan plan = prepared.plan(input.workload());
    Product product = prepared.product();
    Expected expected = Oracle.of(product, plan.contract()).withThreads(threads).expect(input);
    Judgement judgement = expected.judge(prepared.multiply(input));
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
    Runnable call = () -> prepared.multiply(input, y);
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
