package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.format.part.Parts;
import java.util.List;

/**
 * Formats that one library defines.
 *
 * @param usual its members with the usual group sizes
 * @param keys those of kernel.json that it takes beside {@code bits} and {@code group}
 */
record Family(List<? extends Format> usual, List<String> keys, Parser parser, Restorer restorer) {
  /**
   * Makes the format that a claim names, in which floats are of {@code type} unless it says
   * otherwise.
   */
  interface Parser {
    Format parse(String id, Settings settings, FloatType type);
  }

  /** Makes weights again from their {@link Weights#parts} and {@link Weights#attributes}. */
  interface Restorer {
    Weights restore(String id, Settings settings, Parts parts, long k);
  }
}
