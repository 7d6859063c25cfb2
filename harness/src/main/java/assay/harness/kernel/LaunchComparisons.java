package assay.harness.kernel;

import assay.files.formula.Formula;
import assay.harness.Sizes;
import assay.harness.spec.Parameter;
import assay.ptx.Symbol;
import assay.ptx.reading.ScalarComparisons;
import assay.reference.BadInputException;
import assay.reference.Expression;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** A kernel's comparisons of its scalar arguments, as functions of the product's shape. */
final class LaunchComparisons {
  private final List<Formula> inputs = new ArrayList<>();
  private final ScalarComparisons comparisons;

  LaunchComparisons(
      Symbol.Function entry, List<Parameter> parameters, List<Formula> grid, List<Formula> block) {
    var named = new LinkedHashMap<String, Formula>();
    for (int i = 0; i < Math.min(entry.parameters.size(), parameters.size()); i++) {
      if (parameters.get(i) instanceof Parameter.Computed computed
          && entry.parameters.get(i) instanceof Symbol.Variable declared) {
        named.put(declared.name, computed.value());
      }
    }
    for (int i = 0; i < grid.size(); i++) {
      named.put("%nctaid." + "xyz".charAt(i), grid.get(i));
      named.put("%ntid." + "xyz".charAt(i), block.get(i));
    }
    inputs.addAll(named.values());
    comparisons = new ScalarComparisons(entry, List.copyOf(named.keySet()));
  }

  /** For each comparison, the sign of its left side less its right. */
  List<ToIntFunction<Sizes>> signs(Map<String, Long> named) {
    List<Expression> bound = inputs.stream().map(formula -> formula.bind(named)).toList();
    var last = new HashMap<Sizes, int[]>();
    Function<Sizes, int[]> all =
        sizes -> {
          // They are asked for one after another at the same shape.
          last.keySet().retainAll(Set.of(sizes));
          return last.computeIfAbsent(
              sizes,
              _ ->
                  comparisons.signs(
                      bound.stream().mapToLong(input -> valueAt(input, sizes)).toArray()));
        };
    return IntStream.range(0, comparisons.count())
        .<ToIntFunction<Sizes>>mapToObj(i -> sizes -> all.apply(sizes)[i])
        .toList();
  }

  /**
   * The search passes through shapes that are not claimed, where an expression may have no value.
   */
  static long valueAt(Expression expression, Sizes sizes) {
    try {
      return expression.evaluate(sizes.m(), sizes.k(), sizes.n());
    } catch (BadInputException _) {
      return 0;
    }
  }
}
