package assay.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.Expected;
import assay.golden.Judgement;
import assay.golden.Oracle;
import assay.golden.Samples;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.simulator.Simulator;
import java.util.List;

/** Holds a call against the oracle and the CPU backend: on the simulator, and on a GPU if any. */
final class Parity {
  /** Low enough that a small test reaches the fallback. */
  static final int CAP = 18;

  private static final BackendOptions OPTIONS =
      BackendOptions.defaults().with("small-m-cap", Integer.toString(CAP));
  private static final Backend CPU = Backends.open("cpu", BackendOptions.defaults());
  static final CudaBackend SIMULATED =
      new CudaBackend("sim", new Simulator().withPtxas(null), OPTIONS);

  static final List<CudaBackend> ON_GPU = onGpu(OPTIONS);

  private Parity() {}

  /** One with only our kernels, which must match the simulator, and one that may use cuBLAS. */
  private static List<CudaBackend> onGpu(BackendOptions options) {
    return hasGpu()
        ? List.of(
            new CudaBackend("cuda", CudaDevice.open(), options.with("cublas", "false")),
            new CudaBackend("cuda", CudaDevice.open(), options))
        : List.of();
  }

  static boolean hasGpu() {
    try {
      CudaDevice.open().close();
      return true;
    } catch (CannotCheckException e) {
      return false;
    }
  }

  /** Returns the name of the kernel that ran on the simulator. */
  static String check(Product product, Input input) {
    return check(SIMULATED, ON_GPU, product, input).kernel();
  }

  /** The same with one option turned off. */
  static Plan checkWithout(String option, Product product, Input input) {
    BackendOptions options = OPTIONS.with(option, "false");
    List<CudaBackend> gpus = onGpu(options);
    try (var simulator = new CudaBackend("sim", new Simulator().withPtxas(null), options)) {
      return check(simulator, gpus, product, input);
    } finally {
      gpus.forEach(CudaBackend::close);
    }
  }

  static Plan check(Backend simulator, List<CudaBackend> gpus, Product product, Input input) {
    Result cpu = run(CPU, product, input);
    Result simulated = run(simulator, product, input);
    simulated.requireNear(cpu);
    for (CudaBackend backend : gpus) {
      Result real = run(backend, product, input);
      real.requireNear(cpu);
      if (real.plan.equals(simulated.plan)) {
        assertThat(real.y.data().mismatch(simulated.y.data()))
            .as("first byte that differs from the simulator's in %s", real.label)
            .isEqualTo(-1);
      }
    }
    return simulated.plan;
  }

  static Result run(Backend backend, Product product, Input input) {
    try (PreparedProduct prepared = backend.prepare(product)) {
      Plan plan = prepared.plan(input.workload());
      Tensor y = prepared.multiply(input);
      Expected expected = Oracle.of(product, plan.contract()).expect(input);
      String label =
          "%s on %s, %s, %s"
              .formatted(plan.kernel(), backend.name(), product.signature(), input.workload());
      Judgement judgement = expected.judgeWithoutCeiling(y);
      assertThat(judgement.wrong()).as("%s: %s", label, judgement.summary()).isZero();
      return new Result(label, plan, y, expected);
    }
  }

  static Input gaussian(Samples samples, Product product, int rows) {
    return Input.of(
        product.weights(), samples.gaussian(product.type(), Shape.of(rows, product.k()), 1));
  }

  record Result(String label, Plan plan, Tensor y, Expected expected) {
    void requireNear(Result cpu) {
      for (int i = 0; i < y.count(); i++) {
        double theirs = cpu.y.getDouble(i);
        double distance = Math.abs(y.getDouble(i) - theirs);
        if (Double.isFinite(distance) && distance > expected.bound(i) + cpu.expected.bound(i)) {
          throw new AssertionError(
              "%s: output %s is %s ulps from the CPU's"
                  .formatted(label, i, distance / y.floatType().ulp(theirs)));
        }
      }
    }
  }
}
