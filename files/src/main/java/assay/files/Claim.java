package assay.files;

import assay.files.formula.Formula;
import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.Expression;
import assay.reference.format.Format;
import java.util.List;
import java.util.stream.Stream;

/**
 * What an implementation says that it can do: each of {@code computes}, at every shape up to the
 * limits that the format and the conditions allow.
 *
 * @param requires conditions in M, K, N, BITS and GROUP
 */
public record Claim(List<Computes> computes, List<String> requires, int maxM, int maxK, int maxN) {
  private static final int USUAL_MAX_M = 64;
  private static final int USUAL_MAX_K = 65_536;
  private static final int USUAL_MAX_N = 262_144;

  private static final int LARGEST_M = 1 << 16;
  private static final int LARGEST_K_OR_N = 1 << 22;

  public Claim {
    computes = List.copyOf(computes);
    requires = List.copyOf(requires);
    requires.forEach(text -> Formula.parse(text).allowOnly(Formula.OF_FORMAT));
    checkLimit("M", maxM, LARGEST_M);
    checkLimit("K", maxK, LARGEST_K_OR_N);
    checkLimit("N", maxN, LARGEST_K_OR_N);
  }

  /** These products at every shape up to M = 64, K = 65,536 and N = 262,144. */
  public static Claim of(List<Computes> computes) {
    return new Claim(computes, List.of(), USUAL_MAX_M, USUAL_MAX_K, USUAL_MAX_N);
  }

  /**
   * Reads a JSON object with kernel.json's keys {@code computes}, {@code requires} and {@code
   * limits}.
   */
  public static Claim parse(String json) {
    Json holder = Json.parse(json);
    holder.allowOnly(List.of("computes", "requires", "limits"));
    return read(holder);
  }

  /** Reads those keys of an object that may have others. */
  public static Claim read(Json holder) {
    return Claims.read(holder);
  }

  /** The conditions, with the format's BITS and GROUP filled in. */
  public List<Expression> conditions(Format format) {
    return requires.stream()
        .map(text -> Formula.parse(text).bind(Formula.valuesOf(format)))
        .toList();
  }

  private static void checkLimit(String axis, int limit, int largest) {
    if (limit < 1 || limit > largest) {
      throw new BadInputException(
          "the limit of %s is %s, but must be from 1 to %s".formatted(axis, limit, largest));
    }
  }

  public Claim withComputes(List<Computes> others) {
    return new Claim(others, requires, maxM, maxK, maxN);
  }

  /** The same claim with one more condition. */
  public Claim requiring(String condition) {
    List<String> all = Stream.concat(requires.stream(), Stream.of(condition)).toList();
    return new Claim(computes, all, maxM, maxK, maxN);
  }

  public Claim withLimits(int m, int k, int n) {
    return new Claim(computes, requires, m, k, n);
  }
}
