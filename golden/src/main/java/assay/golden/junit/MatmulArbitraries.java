package assay.golden.junit;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.SizePicker;
import assay.golden.internal.generate.Values;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.reference.FloatType;
import assay.reference.format.Format;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/** The fuzzer's generators, for jqwik properties. */
public final class MatmulArbitraries {
  private static final long USUAL_TERMS = 1 << 18;
  private static final SizePicker PICKER = new SizePicker(List.of());

  private MatmulArbitraries() {}

  /** Every listed format; it shrinks towards dense weights. */
  public static Arbitrary<Format> formats() {
    return Arbitraries.of(Format.all());
  }

  /** Shapes that the format allows, mostly at the edges of likely tiles. */
  public static Arbitrary<MatmulShape> shapes(Format format) {
    return shapes(Claim.of(List.of(Computes.of(format, FloatType.F32))), USUAL_TERMS);
  }

  /** Claimed shapes of at most about {@code maxTerms} multiply-adds, where the claim has such. */
  public static Arbitrary<MatmulShape> shapes(Claim claim, long maxTerms) {
    return generate(claim, maxTerms, MatmulProblem::shape);
  }

  /** Small problems in every format and type, with and without biases and batches. */
  public static Arbitrary<MatmulProblem> problems() {
    return problems(Claim.of(Computes.all()), USUAL_TERMS);
  }

  /** Claimed problems of at most about {@code maxTerms} multiply-adds, where the claim has such. */
  public static Arbitrary<MatmulProblem> problems(Claim claim, long maxTerms) {
    return generate(claim, maxTerms, Function.identity());
  }

  private static <T> Arbitrary<T> generate(
      Claim claim, long maxTerms, Function<MatmulProblem, T> view) {
    var domain = new Domain(claim);
    return Arbitraries.fromGenerator(
        random -> {
          var dice = new Dice(random.nextLong());
          Computes computes = Domain.pick(domain.computes(), dice);
          ShapeSpace space = domain.space(computes);
          Sizes least = Domain.withBatch(computes, space.smallest(), dice);
          Predicate<Sizes> small = sizes -> sizes.terms() * sizes.matrices() <= (double) maxTerms;
          Sizes sizes =
              domain.draw(
                  computes, least, dice.shuffled(List.of(Axis.values())), small, PICKER, dice);
          var problem =
              new MatmulProblem(
                  computes, small.test(sizes) ? sizes : least, Values.draw(dice, false));
          return new ShrinkingProblem<>(problem, space, view);
        });
  }
}
