package assay.golden.internal.shrink;

import assay.files.Computes;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.Values;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.reference.device.RunOptions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Makes a failing case as small and as plain as it can be while it still fails. */
public final class Shrinker {
  private static final int SWEPT_SIZES = 40;
  private static final int MAX_ROUNDS = 4;

  private final Reruns reruns;
  private final Set<Recipe> tried = new HashSet<>();
  private Attempt best;

  public Shrinker(Reruns reruns, Attempt failure) {
    this.reruns = reruns;
    best = failure;
  }

  public Attempt shrink() {
    ShapeSpace space = reruns.domain.space(best.recipe().computes());
    shrinkEarlier(space);
    for (Axis axis : Axis.values()) {
      resize(axis, space.size(axis, 0));
    }
    // Coarse steps come first, since each makes every later try cheaper.
    for (Axis axis : Axis.values()) {
      halve(space, axis);
    }
    for (int round = 0; round < MAX_ROUNDS; round++) {
      Attempt before = best;
      simplify();
      reruns.calibrate(best);
      shrinkBatch();
      shrinkEarlier(space);
      for (Axis axis : List.of(Axis.M, Axis.N, Axis.K)) {
        shrink(space, axis);
      }
      shrinkTogether(space);
      if (best.recipe().equals(before.recipe())) {
        break;
      }
    }
    return best;
  }

  private boolean adopt(Recipe candidate) {
    if (candidate.equals(best.recipe()) || !tried.add(candidate)) {
      return false;
    }
    boolean smaller = !candidate.sizes().equals(sizes());
    Optional<Attempt> failure =
        (smaller ? reruns.explore(candidate) : reruns.insist(candidate)).filter(Attempt::failed);
    best = failure.orElse(best);
    return failure.isPresent();
  }

  private void simplify() {
    List<UnaryOperator<Setup>> setups =
        List.of(
            Setup::once,
            setup -> setup.overlapping(false),
            setup -> setup.withAtMost(2),
            setup -> setup.withAtMost(3),
            Setup::aligned,
            Setup::unpadded,
            setup -> setup.withOrder(RunOptions.Order.FORWARD));
    if (!adopt(
        best.recipe()
            .with(Setup.PLAIN.withBlocks(best.recipe().setup().blocks()).after(earlier())))) {
      setups.forEach(plainer -> adopt(best.recipe().with(plainer.apply(best.recipe().setup()))));
    }
    Values zeros = Values.plain(best.recipe().values().seed()).with(Values.Special.ZEROS);
    if (best.recipe().computes().contract().activations().kind().quantizes()
        && (best.recipe().values().equals(zeros) || adopt(best.recipe().with(zeros)))) {
      return;
    }
    Values.SIMPLIFICATIONS.forEach(
        change -> adopt(best.recipe().with(change.apply(best.recipe().values()))));
  }

  /** Leaves out the earlier calls that the fault does not need, and makes the others small. */
  private void shrinkEarlier(ShapeSpace space) {
    List<Sizes> all = earlier();
    if (all.isEmpty() || adoptEarlier(List.of())) {
      return;
    }
    // The fault may be an earlier call's own.
    for (int i = 0; i < all.size() && earlier().equals(all); i++) {
      adopt(
          best.recipe()
              .with(all.get(i))
              .with(best.recipe().setup().withBlocks(0).after(all.subList(0, i))));
    }
    for (int i = earlier().size() - 1; i >= 0; i--) {
      var fewer = new ArrayList<>(earlier());
      fewer.remove(i);
      adoptEarlier(fewer);
    }
    for (int i = 0; i < earlier().size(); i++) {
      for (Axis axis : Axis.values()) {
        shrinkEarlier(space, i, axis);
      }
    }
  }

  private void shrinkEarlier(ShapeSpace space, int which, Axis axis) {
    Sizes before = earlier().get(which);
    int size = before.get(axis);
    for (int smaller :
        List.of(space.size(axis, 0), sizes().get(axis), space.step(axis, size / 2, 0))) {
      var changed = new ArrayList<>(earlier());
      changed.set(which, before.with(axis, smaller));
      if (smaller < size && space.accepts(changed.get(which)) && adoptEarlier(changed)) {
        shrinkEarlier(space, which, axis);
        return;
      }
    }
  }

  private List<Sizes> earlier() {
    return best.recipe().setup().earlier();
  }

  private boolean adoptEarlier(List<Sizes> shapes) {
    return adopt(best.recipe().with(best.recipe().setup().after(shapes)));
  }

  private void shrinkBatch() {
    boolean paired = best.recipe().computes().batch() == Computes.Batch.PAIRED;
    for (int pairs = 1; pairs < sizes().pairs(); pairs++) {
      adopt(best.recipe().with(sizes().withBatch(pairs, paired ? pairs : sizes().matrices())));
    }
    for (int matrices = 1; matrices < sizes().matrices() && !paired; matrices++) {
      adopt(best.recipe().with(sizes().withBatch(sizes().pairs(), matrices)));
    }
  }

  private Sizes sizes() {
    return best.recipe().sizes();
  }

  private boolean resize(Axis axis, int size) {
    return size < sizes().get(axis) && adopt(best.recipe().with(sizes().with(axis, size)));
  }

  private void halve(ShapeSpace space, Axis axis) {
    for (int far : space.smaller(axis, sizes().get(axis))) {
      if (far <= sizes().get(axis) / 16) {
        resize(axis, far);
      }
    }
    boolean smaller = true;
    while (smaller) {
      int size = sizes().get(axis);
      smaller = resize(axis, space.step(axis, size - Integer.highestOneBit(size) / 2, 0));
    }
  }

  /** A fault may need a threshold passed, a remainder kept, or both. */
  private void shrink(ShapeSpace space, Axis axis) {
    for (int candidate : space.smaller(axis, sizes().get(axis))) {
      if (resize(axis, candidate)) {
        break;
      }
    }
    for (int steps = Integer.highestOneBit(space.index(axis, sizes().get(axis))); steps > 0; ) {
      if (!resize(axis, space.step(axis, sizes().get(axis), -steps))) {
        steps /= 2;
      }
    }
    for (int index = 0;
        index < space.index(axis, sizes().get(axis))
            && sizes().get(axis) <= space.size(axis, SWEPT_SIZES);
        index++) {
      resize(axis, space.size(axis, index));
    }
  }

  /** Where a condition ties the axes together, none can move alone. */
  private void shrinkTogether(ShapeSpace space) {
    for (Axis axis : Axis.values()) {
      Sizes halved = sizes().with(axis, space.step(axis, sizes().get(axis) / 2, 0));
      while (!space.accepts(halved)) {
        Sizes next = space.construct(halved, new Dice(0));
        if (next.terms() >= sizes().terms() || !adopt(best.recipe().with(next))) {
          break;
        }
        halved = sizes().with(axis, space.step(axis, sizes().get(axis) / 2, 0));
      }
    }
  }
}
