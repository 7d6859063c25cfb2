package assay.golden;

import assay.golden.doubt.Doubt;
import assay.golden.internal.oracle.Outputs;
import assay.reference.Shape;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * How one call's outputs compare with the oracle's.
 *
 * @param wrong the outputs outside their worst-case bounds
 * @param undecided the outputs that overflowed on inputs outside the contract's range
 * @param worst the output that used the largest share of its bound
 * @param doubt what keeps the outputs from passing, if none is wrong
 */
public record Judgement(
    long outputs, long wrong, long undecided, Output worst, Optional<Doubt> doubt) {
  /** One output, at a flat index into {@code shape}. */
  public record Output(
      int index, Shape shape, double actual, double expected, double bound, double share) {

    /** The index along each axis. */
    public List<Long> position() {
      return Outputs.position(shape, index);
    }

    @Override
    public String toString() {
      String wanted =
          Double.isFinite(expected)
              ? String.format(Locale.ROOT, "%.9g +/- %.3g", expected, bound)
              : "Inf or NaN";
      return String.format(Locale.ROOT, "y%s is %.9g, expected %s", position(), actual, wanted);
    }
  }

  public Verdict verdict() {
    if (wrong > 0) {
      return Verdict.FAIL;
    }
    return undecided > 0 || doubt.isPresent() ? Verdict.UNSUPPORTED : Verdict.PASS;
  }

  /** One sentence that explains the verdict. */
  public String summary() {
    return switch (verdict()) {
      case FAIL -> "%s of %s outputs are wrong; the worst: %s".formatted(wrong, outputs, worst);
      case UNSUPPORTED ->
          doubt.isPresent()
              ? doubt.get().figures()
              : "%s of %s outputs are not finite, but on inputs this large a sound kernel may overflow"
                  .formatted(undecided, outputs);
      case PASS -> "all " + outputs + " outputs are within their bounds";
    };
  }
}
