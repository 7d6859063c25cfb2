package assay.golden;

import assay.reference.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * How one call's outputs compare with the oracle's.
 *
 * @param wrong the outputs outside their bounds
 * @param undecided the outputs that overflowed on inputs outside the contract's range
 * @param worst the output that used the largest share of its bound
 */
public record Judgement(long outputs, long wrong, long undecided, Output worst) {
  /** One output, at a flat index into {@code shape}. */
  public record Output(
      int index, Shape shape, double actual, double expected, double bound, double share) {

    /** The index along each axis. */
    public List<Long> position() {
      var position = new ArrayList<Long>();
      long rest = index;
      for (int axis = shape.rank() - 1; axis >= 0; axis--) {
        position.addFirst(rest % shape.size(axis));
        rest /= shape.size(axis);
      }
      return position;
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
    return undecided > 0 ? Verdict.UNSUPPORTED : Verdict.PASS;
  }

  /** One sentence that explains the verdict. */
  public String summary() {
    return switch (verdict()) {
      case FAIL -> "%s of %s outputs are wrong; the worst: %s".formatted(wrong, outputs, worst);
      case UNSUPPORTED ->
          "%s of %s outputs are not finite, but on inputs this large a sound kernel may overflow"
              .formatted(undecided, outputs);
      case PASS -> "all " + outputs + " outputs are within their bounds";
    };
  }
}
