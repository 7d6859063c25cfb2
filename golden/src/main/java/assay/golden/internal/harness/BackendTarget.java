package assay.golden.internal.harness;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.fuzz.Coverage;
import assay.golden.internal.generate.Dice;
import assay.golden.internal.generate.Sizes;
import assay.reference.Backend;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.KernelFaultException;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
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

  /** Exact weights have the widest range; a plan that promises less has the values redrawn. */
  @Override
  public Claim claim() {
    Contract widest = Contract.DEFAULT.withWeights(Contract.WeightPrecision.EXACT);
    return Claim.of(
        Computes.all().stream().map(computes -> computes.withContract(widest)).toList());
  }

  private boolean isSimulated() {
    return name.equals("sim");
  }

  @Override
  public double workPerTerm() {
    return isSimulated() ? 2 : 0.01;
  }

  @Override
  public boolean isParallel() {
    return isSimulated() || name.equals("cpu");
  }

  @Override
  public boolean scales() {
    return true;
  }

  @Override
  public boolean claimsEverything() {
    return true;
  }

  @Override
  public boolean mustCover() {
    return true;
  }

  @Override
  public Coverage coverage(BitSet paths) {
    List<String> missed =
        IntStream.range(0, kernels.size())
            .filter(i -> !paths.get(i))
            .mapToObj(kernels::get)
            .toList();
    return new Coverage(
        "kernels", kernels.size() - missed.size(), kernels.size(), missed, List.of(), List.of());
  }

  @Override
  public Session open() {
    return new BackendSession();
  }

  private final class BackendSession implements Session {
    private final Map<Map<String, String>, Backend> opened = new HashMap<>();

    private Map<String, String> settingsOf(Trial trial) {
      return Dice.of(trial.setup().seed(), -3).pick(settings);
    }

    private PreparedProduct prepare(Trial trial) {
      return opened.computeIfAbsent(settingsOf(trial), backends).prepare(trial.product());
    }

    @Override
    public boolean reachesNew(Trial trial, BitSet paths) {
      try (PreparedProduct prepared = prepare(trial)) {
        int kernel = kernels.indexOf(prepared.plan(trial.calls().getFirst().workload()).kernel());
        return kernel >= 0 && !paths.get(kernel);
      } catch (RuntimeException e) {
        // Running the case reports any failure but a refusal.
        return !(e instanceof CannotCheckException);
      }
    }

    @Override
    public Outcome run(Trial trial, Allowance allowance) {
      var paths = new BitSet();
      var context = new StringJoiner(", ", " [", "]").setEmptyValue("");
      new TreeMap<>(settingsOf(trial)).forEach((key, value) -> context.add(key + "=" + value));
      var inputs = new Snapshot(trial.product(), trial.calls());
      int last = trial.calls().size() - 1;
      Outcome.Result result;
      try (PreparedProduct prepared = prepare(trial)) {
        Plan plan = prepared.plan(trial.calls().getFirst().workload());
        context.add("kernel " + plan.kernel());
        result = check(prepared, plan, trial);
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
        result =
            new Outcome.Failed(
                new Fault(
                    fault.kind(),
                    fault.message() + context,
                    fault.call(),
                    fault.mismatch(),
                    fault.fatal()));
      }
      return new Outcome(result, work(trial.sizes()), paths);
    }

    /** Tiles make a thin product cost what a wider one does. */
    private long work(Sizes sizes) {
      double outputs = (double) sizes.pairs() * (sizes.m() + 2) * (sizes.n() + 8);
      return CALL_WORK + (long) (workPerTerm() * outputs * (sizes.k() + 64));
    }

    private void note(Plan plan, BitSet paths) {
      if (kernels.contains(plan.kernel())) {
        paths.set(kernels.indexOf(plan.kernel()));
      }
      String reason = plan.kernel() + plan.reason().replaceAll("\\d", "");
      paths.set(kernels.size() + Math.floorMod(reason.hashCode(), REASON_SLOTS));
    }

    private Outcome.Result check(PreparedProduct prepared, Plan plan, Trial drawn) {
      Contract promised = plan.contract();
      Trial trial =
          promised.equals(drawn.computes().contract()) ? drawn : drawn.withContract(promised);
      if (promised.sums() != drawn.computes().contract().sums() || !trial.operands().inRange()) {
        return new Outcome.Redraw(promised);
      }
      Optional<Fault> fault = Optional.empty();
      for (int call = 0; call < trial.calls().size() && fault.isEmpty(); call++) {
        fault = Mismatch.judge(trial, call, Answer.of(prepared, trial.calls().get(call)));
      }
      return Outcome.of(fault);
    }

    @Override
    public void close() {
      opened.values().forEach(Backend::close);
    }
  }
}
