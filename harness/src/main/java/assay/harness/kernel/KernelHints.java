package assay.harness.kernel;

import assay.files.Computes;
import assay.files.formula.Formula;
import assay.files.formula.Variables;
import assay.harness.Hints;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.harness.spec.Description;
import assay.ptx.reading.Entries;
import assay.reference.FloatType;
import assay.reference.device.Dim3;
import assay.reference.format.Layout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What the PTX and the expressions of a kernel.json suggest trying. */
final class KernelHints implements Hints {
  private final KernelTarget target;
  private final Description file;
  private final CodeNumbers numbers;
  private final List<LaunchComparisons> comparisons;
  private final List<Formula> hostComparisons;

  /** {@code constants} are all the integers among the instructions' operands. */
  KernelHints(KernelTarget target, List<Long> constants) {
    this.target = target;
    file = target.file;
    List<Formula> formulas =
        file.steps().stream().flatMap(step -> step.formulas().stream()).toList();
    hostComparisons = formulas.stream().flatMap(formula -> formula.differences().stream()).toList();
    numbers = new CodeNumbers(file.codes(), formulas, constants);
    comparisons =
        file.steps().stream()
            .filter(step -> !step.isCall())
            .flatMap(
                step ->
                    step
                        .code()
                        .syntax()
                        .flatMap(module -> Entries.find(module, step.entry()))
                        .map(
                            entry ->
                                new LaunchComparisons(
                                    entry, step.parameters(), step.grid(), step.block()))
                        .stream())
            .toList();
  }

  @Override
  public List<Long> landmarks() {
    return numbers.landmarks();
  }

  @Override
  public List<Float> numbers(FloatType type) {
    return numbers.floats(type);
  }

  @Override
  public boolean remembers() {
    return file.hasCalls()
        || target.stateful
        || file.rules().values().stream().anyMatch(rule -> rule.bytes() != null);
  }

  @Override
  public boolean keepsHostState() {
    return file.hasCalls();
  }

  @Override
  public boolean mayOverlap() {
    return file.concurrent();
  }

  @Override
  public List<ToIntFunction<Sizes>> comparisons(Computes computes, Sizes near) {
    Map<String, Long> named = Memory.variables(file, computes, near, Setup.PLAIN).named();
    Stream<ToIntFunction<Sizes>> onHost =
        hostComparisons.stream()
            .map(difference -> difference.bind(named))
            .map(difference -> sizes -> Long.signum(LaunchComparisons.valueAt(difference, sizes)));
    return Stream.concat(onHost, comparisons.stream().flatMap(each -> each.signs(named).stream()))
        .toList();
  }

  /** Which launches run, their blocks, and the rough size of their grids. */
  @Override
  public String dispatch(Computes computes, Sizes sizes) {
    Variables at = Memory.variables(file, computes, sizes, Setup.PLAIN);
    var summary = new StringJoiner(" ", "[", "]");
    for (Stage stage : target.active(at)) {
      summary.add(stage.entry());
      summary.add(stage.step().block(at).toString());
      Dim3 grid = stage.step().grid(at);
      LongStream.of(grid.x(), grid.y(), grid.z())
          .forEach(size -> summary.add(Integer.toString(Long.numberOfLeadingZeros(size) / 2)));
    }
    return summary.toString();
  }

  @Override
  public Optional<Sampling> sampling(Computes computes, Sizes sizes) {
    if (!target.traits().countsSteps()) {
      return Optional.empty();
    }
    if (file.hasCalls()) {
      return Optional.of(new Sampling(count -> UnknownGrids.share(sizes, count), false));
    }
    Variables at = Memory.variables(file, computes, sizes, Setup.PLAIN);
    List<Stage> active = target.active(at);
    var blocks = new Blocks(active, at, target.isIndependent(active));
    // A column of [K, N] has an element on every page, so only a few of them can be written.
    boolean anyValues = target.isIndependent(active) && computes.format().layout() == Layout.NK;
    return Optional.of(new Sampling(blocks::share, anyValues));
  }
}
