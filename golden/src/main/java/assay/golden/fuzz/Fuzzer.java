package assay.golden.fuzz;

import assay.files.Claim;
import assay.golden.internal.generate.ShapeSpace;
import assay.harness.KernelCode;
import assay.harness.Target;
import assay.harness.backend.BackendTarget;
import assay.harness.kernel.KernelTarget;
import assay.harness.worker.WorkerTarget;
import assay.reference.Backend;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.format.Format;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * Searches one implementation for a failing input. docs/fuzzing.md says what a pass stands for.
 *
 * <p>The cost of a case is counted and never timed, so a seed gives the same cases on any machine.
 */
public final class Fuzzer implements AutoCloseable {
  private final Target target;
  private final Origin origin;

  private Fuzzer(Target target, Origin origin) {
    this.target = target;
    this.origin = origin;
  }

  /** For a target of the caller's own, which the fuzzer closes. */
  public static Fuzzer of(Target target) {
    return new Fuzzer(target, new Origin(target.name()));
  }

  /**
   * For the kernels of a kernel.json. On a {@code CheckingDevice} they get all its checks, and on
   * any other device guard zones.
   *
   * @param devices opens a new device, which the fuzzer closes
   * @throws assay.reference.BadInputException if the file has a mistake
   */
  public static Fuzzer ofKernel(Path kernelJson, Supplier<Device> devices) {
    return new Fuzzer(new KernelTarget(kernelJson, devices), Origin.ofKernel(kernelJson));
  }

  /**
   * Starts a worker process.
   *
   * @param timeout after which a call counts as a hang
   */
  public static Fuzzer ofWorker(String command, Duration timeout) {
    return new Fuzzer(new WorkerTarget(command, timeout, null), Origin.ofWorker(command));
  }

  /** The same with a simulator, which the fuzzer closes, as the worker's GPU. */
  public static Fuzzer ofWorker(String command, Duration timeout, CheckingDevice gpu) {
    return new Fuzzer(new WorkerTarget(command, timeout, gpu), Origin.ofWorker(command));
  }

  /**
   * For a backend, which is held to the contract in each call's plan.
   *
   * @param backends opens a new backend with the given settings, which the fuzzer closes
   */
  public static Fuzzer ofBackend(Function<Map<String, String>, Backend> backends) {
    return ofBackend(backends, Map.of());
  }

  /**
   * The same for backends that are opened with settings of the caller's too, which saved cases
   * name.
   */
  public static Fuzzer ofBackend(
      Function<Map<String, String>, Backend> backends, Map<String, String> settings) {
    var target = new BackendTarget(backends);
    return new Fuzzer(target, Origin.ofBackend(target.name(), settings));
  }

  /** The PTX of the kernels under test, as far as it is known. */
  public List<KernelCode> code() {
    return target.code().modules();
  }

  /** Whether any shape of a format meets a claim's limits and conditions. */
  public static boolean hasShapes(Claim claim, Format format) {
    return ShapeSpace.of(claim, format).isPresent();
  }

  /** All that the implementation says it can do. */
  public Claim claim() {
    return target.claim();
  }

  public FuzzReport run(FuzzOptions options) {
    return run(claim(), options, _ -> {});
  }

  /**
   * Tests a part of {@link #claim}, or the same under another contract.
   *
   * @param progress is told the number of cases so far
   */
  public FuzzReport run(Claim claim, FuzzOptions options, LongConsumer progress) {
    return new Search(target, claim, options).run(progress).withEachFailure(origin::sign);
  }

  /** Why a saved case is none that this claim or this kind of target can take, if it is not. */
  public Optional<String> objectionTo(Claim claim, Path savedCase) {
    return Replay.objection(savedCase, target, claim);
  }

  /** Runs a case that {@link Failure#save} wrote. */
  public FuzzReport replay(Claim claim, Path savedCase) {
    return Replay.run(savedCase, target, claim, origin);
  }

  @Override
  public void close() {
    target.close();
  }
}
