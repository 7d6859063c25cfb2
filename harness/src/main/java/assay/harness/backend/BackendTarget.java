package assay.harness.backend;

import assay.files.Claim;
import assay.files.Computes;
import assay.harness.Allowance;
import assay.harness.Answer;
import assay.harness.CodeMap;
import assay.harness.Coverage;
import assay.harness.Dice;
import assay.harness.Example;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.harness.Target;
import assay.harness.Traits;
import assay.reference.Backend;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.KernelFaultException;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.RunOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A {@link Backend}, under each of the settings that force a choice, and its own contracts. */
public final class BackendTarget implements Target {
  /** Paths are the declared kernels, followed by this many slots for the reasons in plans. */
  private static final int REASON_SLOTS = 1 << 12;

  private static final long CALL_WORK = 1000;

  /** Exact weights have the widest range; a plan that promises less has the values redrawn. */
  private static final Contract WIDEST =
      Contract.DEFAULT.withWeights(Contract.WeightPrecision.EXACT);

  private final Function<Map<String, String>, Backend> backends;
  private final String name;
  private final List<String> kernels;
  private final List<Map<String, String>> settings = new ArrayList<>(List.of(Map.of()));

  public BackendTarget(Function<Map<String, String>, Backend> backends) {
    this.backends = backends;
    try (Backend backend = backends.apply(Map.of())) {
      name = backend.name();
      kernels = backend.kernels().stream().sorted().toList();
      settings.addAll(backend.forcingSettings());
    }
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Claim claim() {
    return Claim.of(
        Computes.all().stream().map(computes -> computes.withContract(WIDEST)).toList());
  }

  @Override
  public List<Example> examples() {
    try (Backend backend = backends.apply(Map.of())) {
      return backend.examples().stream().map(this::example).toList();
    }
  }

  private Example example(Backend.Example call) {
    Signature signature = call.signature();
    Workload workload = call.workload();
    Computes.Batch batch =
        workload.gathered()
            ? Computes.Batch.GATHER_BOTH
            : workload.pairs() > 1 ? Computes.Batch.PAIRED : Computes.Batch.NONE;
    int matrices = Math.toIntExact(signature.matrices());
    if (!settings.contains(call.settings())) {
      throw new BadInputException(
          name + " has an example with " + call.settings() + ", which is no forcing setting");
    }
    // A case's seed picks its settings, also when it is shrunk or replayed.
    long seed = 0;
    while (!settingsOf(seed).equals(call.settings())) {
      seed++;
    }
    return new Example(
        new Computes(signature.format(), signature.type(), true, batch, WIDEST),
        new Sizes(workload.rows(), signature.k(), signature.n(), workload.pairs(), matrices),
        new Setup(RunOptions.Order.FORWARD, seed, false, false, 1, 0));
  }

  private Map<String, String> settingsOf(long seed) {
    return Dice.of(seed, -3).pick(settings);
  }

  private boolean isSimulated() {
    return name.equals("sim");
  }

  @Override
  public Traits traits() {
    return new Traits(
        Traits.Pledge.EVERY_KERNEL,
        isSimulated() ? 2 : 0.01,
        isSimulated() || name.equals("cpu"),
        false,
        true);
  }

  @Override
  public CodeMap code() {
    return this::coverage;
  }

  private Coverage coverage(BitSet paths) {
    List<String> missed =
        IntStream.range(0, kernels.size())
            .filter(i -> !paths.get(i))
            .mapToObj(kernels::get)
            .toList();
    return new Coverage(
        "kernels", kernels.size() - missed.size(), kernels.size(), missed, List.of(), List.of());
  }

  @Override
  public Runner open() {
    return new BackendRunner();
  }

  private final class BackendRunner implements Runner {
    private final Map<Map<String, String>, Backend> opened = new HashMap<>();

    private PreparedProduct prepare(Job job) {
      return opened
          .computeIfAbsent(settingsOf(job.setup().seed()), backends)
          .prepare(job.product());
    }

    @Override
    public boolean reachesNew(Job job, BitSet paths) {
      try (PreparedProduct prepared = prepare(job)) {
        int kernel = kernels.indexOf(prepared.plan(job.calls().getFirst().workload()).kernel());
        return kernel >= 0 && !paths.get(kernel);
      } catch (RuntimeException e) {
        // Running the case reports any failure but a refusal.
        return !(e instanceof CannotCheckException);
      }
    }

    @Override
    public Outcome run(Job job, Referee referee, Allowance allowance) {
      var paths = new BitSet();
      var context = new StringJoiner(", ", " [", "]").setEmptyValue("");
      new TreeMap<>(settingsOf(job.setup().seed()))
          .forEach((key, value) -> context.add(key + "=" + value));
      var inputs = new Snapshot(job.product(), job.calls());
      int last = job.calls().size() - 1;
      Outcome.Result result;
      try (PreparedProduct prepared = prepare(job)) {
        Plan plan = prepared.plan(job.calls().getFirst().workload());
        context.add("kernel " + plan.kernel());
        result = check(prepared, plan, job, referee);
        if (result instanceof Outcome.Passed) {
          note(plan, paths);
        }
      } catch (CannotCheckException e) {
        result = new Outcome.Refused(String.valueOf(e.getMessage()));
      } catch (KernelFaultException e) {
        result = new Outcome.Failed(Fault.of(e, last));
      } catch (RuntimeException e) {
        String place =
            Arrays.stream(e.getStackTrace())
                .limit(3)
                .map(frame -> "\n  at " + frame)
                .collect(Collectors.joining());
        result = new Outcome.Failed(Fault.of(Fault.CRASH, e + place, last));
      }
      Optional<String> change = inputs.restore();
      if (change.isPresent()) {
        result = new Outcome.Failed(Fault.of(Fault.INPUT_MODIFIED, change.get(), last));
      }
      if (result instanceof Outcome.Failed(Fault fault)) {
        result = new Outcome.Failed(fault.withMessage(fault.message() + context));
      }
      return new Outcome(result, work(job.sizes()), paths);
    }

    /** Tiles make a thin product cost what a wider one does. */
    private long work(Sizes sizes) {
      double outputs = (double) sizes.pairs() * (sizes.m() + 2) * (sizes.n() + 8);
      return CALL_WORK + (long) (traits().workPerTerm() * outputs * (sizes.k() + 64));
    }

    private void note(Plan plan, BitSet paths) {
      if (kernels.contains(plan.kernel())) {
        paths.set(kernels.indexOf(plan.kernel()));
      }
      String reason = plan.kernel() + plan.reason().replaceAll("\\d", "");
      paths.set(kernels.size() + Math.floorMod(reason.hashCode(), REASON_SLOTS));
    }

    private Outcome.Result check(PreparedProduct prepared, Plan plan, Job job, Referee referee) {
      if (!referee.holdTo(plan.contract())) {
        return new Outcome.Redraw(plan.contract());
      }
      Optional<Fault> fault = Optional.empty();
      for (int call = 0; call < job.calls().size() && fault.isEmpty(); call++) {
        fault = referee.judge(call, Answer.of(prepared, job.calls().get(call)));
      }
      return Outcome.of(fault);
    }

    @Override
    public void close() {
      opened.values().forEach(Backend::close);
    }
  }
}
