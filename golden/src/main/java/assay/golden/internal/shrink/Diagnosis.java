package assay.golden.internal.shrink;

import assay.files.Computes;
import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.Level;
import assay.golden.internal.generate.Values.Special;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Fault;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.reference.device.RunOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Varies a shrunk case one thing at a time, to say what its fault depends on. */
public final class Diagnosis {

  private final Reruns reruns;

  private final Recipe recipe;
  private final List<String> patterns = new ArrayList<>();
  private final Map<String, String> neededOptions = new LinkedHashMap<>();

  public Diagnosis(Reruns reruns, Attempt failure) {
    this.reruns = reruns;

    recipe = failure.recipe();
    if (reruns.passesNow(recipe)) {
      // Every variation would seem to cure such a fault.
      patterns.add("the same case passed when it ran again, so the fault comes and goes");
      neededOptions.putAll(optionsOf(recipe.computes()));
      return;
    }
    failure
        .ruling()
        .mismatch(Fault.WRONG_RESULT)
        .ifPresent(
            mismatch -> patterns.addAll(new TermAnalysis(reruns, recipe, mismatch).explain()));
    setup();
    values();
    noteIfCured(
        recipe.with(recipe.computes().withAbsent(Computes.AbsentExpert.NONE)),
        "only when an expert is absent, with the index -1");
    options();
    for (Axis axis : List.of(Axis.K, Axis.N, Axis.M)) {
      ShapePattern.find(reruns, recipe, axis).ifPresent(rule -> patterns.add("only when " + rule));
    }
  }

  public List<String> patterns() {
    return List.copyOf(patterns);
  }

  /**
   * Whether this fault would show in {@code computes} too, so that testing it tells nothing new.
   */
  public boolean covers(Computes computes) {
    return computes.equals(recipe.computes())
        || optionsOf(computes).entrySet().containsAll(neededOptions.entrySet());
  }

  private void noteIfCured(Recipe changed, String pattern) {
    if (!changed.equals(recipe) && reruns.insist(changed).filter(Attempt::passed).isPresent()) {
      patterns.add(pattern);
    }
  }

  private void setup() {
    Setup setup = recipe.setup();
    noteIfCured(
        recipe.with(setup.after(List.of())),
        setup.earlier().stream()
            .map(sizes -> "a call at " + sizes)
            .collect(Collectors.joining(", then ", "only after ", "")));
    noteIfCured(
        recipe.with(setup.once()),
        setup.overlapped()
            ? "only when two calls overlap on different streams"
            : setup.calls() == 2
                ? "only on a second call on the same buffers"
                : "only when " + setup.calls() + " calls are made on the same buffers");
    noteIfCured(recipe.with(setup.aligned()), "only when a buffer is less than 256-byte aligned");
    noteIfCured(recipe.with(setup.unpadded()), "only when a pitch is longer than its row");
    noteIfCured(
        recipe.with(setup.withOrder(RunOptions.Order.FORWARD)),
        "only when blocks and warps run in "
            + setup.order().name().toLowerCase(Locale.ROOT)
            + " order");
  }

  private void values() {
    Values values = recipe.values();
    noteIfCured(
        recipe.with(values.with(Special.NONE)),
        switch (values.special()) {
          case DISPUTED -> "only with E4M3 code 0x7F or 0xFF, which may be read as 480 or as NaN";
          case ZEROS -> "seen with a group of x that is all zeros, and so has no scale";
          default -> "only with an Inf or a NaN among the operands";
        });
    if (values.cue().number() != 0) {
      noteIfCured(
          recipe.with(values.with(Values.Cue.NONE)),
          "seen with " + values.cue().number() + " among the operands, and not without");
    }
    if (values.isSaturated()) {
      noteIfCured(
          recipe.with(Values.plain(values.seed())),
          "seen with the largest codes in every term, as if an integer sum overflowed");
    }
    String level =
        switch (values.level()) {
          case SMALL_WEIGHTS -> "weights or scales near the bottom of their range";
          case LARGE_WEIGHTS -> "weights or scales near the top of their range, and an x to match";
          case SMALL_ACTIVATIONS -> "activations near the bottom of their range";
          case LARGE_ACTIVATIONS -> "activations near the top of their range";
          case SMALL_OUTPUTS -> "outputs near the bottom of their range";
          case LARGE_OUTPUTS -> "outputs near the top of their range";
          case ORDINARY, ANYWHERE -> "numbers far from 1";
        };
    noteIfCured(
        recipe.with(values.with(Level.ORDINARY)),
        "seen with " + level + ", and not with ordinary ones");
  }

  /** An option is needed if each claimed product that differs in it alone passes. */
  private void options() {
    Map<String, String> own = optionsOf(recipe.computes());
    own.forEach(
        (key, value) -> {
          List<Computes> siblings =
              reruns.domain.computes().stream()
                  .filter(other -> differOnlyIn(key, own, optionsOf(other)))
                  .toList();
          List<Attempt> attempts =
              siblings.stream()
                  .limit(6)
                  .flatMap(other -> reruns.explore(adapted(other)).stream())
                  .toList();
          boolean somePass = attempts.stream().anyMatch(Attempt::passed);
          if (attempts.stream().noneMatch(Attempt::failed) || (somePass && attempts.size() > 1)) {
            neededOptions.put(key, value);
          }
          if (somePass && attempts.stream().noneMatch(Attempt::failed)) {
            patterns.add("only with " + key + " " + value);
          }
        });
  }

  private Recipe adapted(Computes other) {
    Sizes sizes = reruns.domain.space(other).construct(recipe.sizes(), new Dice(0));
    int pairs = other.batch() == Computes.Batch.NONE ? 1 : sizes.pairs();

    List<Sizes> earlier =
        recipe.setup().earlier().stream()
            .map(shape -> reruns.domain.space(other).construct(shape, new Dice(0)).withBatch(1, 1))
            .toList();
    return recipe
        .with(other)
        .with(recipe.setup().after(earlier))
        .with(sizes.withBatch(pairs, other.batch().gathers() ? sizes.matrices() : pairs));
  }

  private static boolean differOnlyIn(
      String key, Map<String, String> one, Map<String, String> other) {
    return one.keySet().stream()
        .allMatch(each -> each.equals(key) != Objects.equals(one.get(each), other.get(each)));
  }

  private static Map<String, String> optionsOf(Computes computes) {
    var options = new LinkedHashMap<String, String>();
    computes.options().forEach((key, value) -> options.put(key, value.toString()));
    return options;
  }
}
