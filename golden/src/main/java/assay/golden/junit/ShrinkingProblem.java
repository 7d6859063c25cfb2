package assay.golden.junit;

import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.Values;
import assay.harness.Axis;
import assay.harness.Sizes;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Shrinkable;
import net.jqwik.api.ShrinkingDistance;

/**
 * A problem, or a view of one, that jqwik can shrink to smaller claimed shapes and plainer values.
 */
record ShrinkingProblem<T>(MatmulProblem problem, ShapeSpace space, Function<MatmulProblem, T> view)
    implements Shrinkable<T> {

  @Override
  public T value() {
    return view.apply(problem);
  }

  @Override
  public Stream<Shrinkable<T>> shrink() {
    Stream<MatmulProblem> smaller =
        Stream.concat(fewerMatrices(), Arrays.stream(Axis.values()).flatMap(this::along))
            .distinct()
            .filter(space::accepts)
            .map(sizes -> new MatmulProblem(problem.computes(), sizes, problem.values()));
    Stream<MatmulProblem> plainer =
        plainerValues()
            .map(values -> new MatmulProblem(problem.computes(), problem.sizes(), values));
    return Stream.concat(smaller, plainer).map(next -> new ShrinkingProblem<>(next, space, view));
  }

  private Stream<Sizes> along(Axis axis) {
    int size = problem.sizes().get(axis);
    Stream<Integer> nearby =
        Stream.iterate(
                Integer.highestOneBit(space.index(axis, size)),
                steps -> steps > 0,
                steps -> steps / 2)
            .map(steps -> space.step(axis, size, -steps));
    return Stream.concat(space.smaller(axis, size).stream(), nearby)
        .map(less -> problem.sizes().with(axis, less));
  }

  private Stream<Sizes> fewerMatrices() {
    Sizes sizes = problem.sizes();
    return IntStream.range(1, Math.max(sizes.pairs(), sizes.matrices()))
        .mapToObj(
            most ->
                sizes.withBatch(Math.min(sizes.pairs(), most), Math.min(sizes.matrices(), most)));
  }

  private Stream<Values> plainerValues() {
    return Values.SIMPLIFICATIONS.stream()
        .map(change -> change.apply(problem.values()))
        .filter(values -> !values.equals(problem.values()));
  }

  @Override
  public ShrinkingDistance distance() {
    Sizes sizes = problem.sizes();
    return ShrinkingDistance.of(
        (long) sizes.m() + sizes.k() + sizes.n() + sizes.pairs() + sizes.matrices(),
        plainerValues().count());
  }
}
