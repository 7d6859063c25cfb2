package assay.golden.internal.trial;

import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.Weights;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import java.util.List;

/** Prepares the few columns of a sampled product to be put anywhere among those of a wide one. */
final class NarrowWeights {
  private NarrowWeights() {}

  /**
   * Which columns share a scale changes with their places, so a part of which they share only some
   * numbers gets one number throughout. Returns whether there was such a part.
   */
  static boolean levelSharedParts(Weights weights) {
    Format format = weights.format();
    List<Part> parts = format.parts(FloatType.F32, weights.n(), weights.k());
    List<Part> narrowest = format.parts(FloatType.F32, format.nStep(), weights.k());
    boolean changed = false;
    for (int i = 0; i < parts.size(); i++) {
      Part part = parts.get(i);
      if (linesOverlap(part) && !part.shape().equals(narrowest.get(i).shape())) {
        Tensor tensor = weights.parts().require(part.name());
        for (long at = 1; at < tensor.count(); at++) {
          tensor.setBits(at, tensor.getBits(0));
        }
        changed = true;
      }
    }
    return changed;
  }

  private static boolean linesOverlap(Part part) {
    Field field = part.fields().getFirst();
    return part.columns() == Part.Columns.MINGLED
        && part.shape().count() * part.dtype().bits()
            < (long) field.lines() * field.count() * field.encoding().bits();
  }
}
