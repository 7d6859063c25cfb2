package assay.cli.mutation;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.SequencedMap;

/** Draws distinct mutants: a kernel, an operator, a line and a change, each uniformly. */
final class Mutator {
  private Mutator() {}

  /** A smaller count gives the start of a larger one's list. */
  static List<Mutant> draw(SequencedMap<String, List<String>> kernels, int count, long seed) {
    var random = new Random(seed);
    var names = List.copyOf(kernels.keySet());
    var mutants = new ArrayList<Mutant>();
    var seen = new HashSet<String>();
    for (int tries = 0; mutants.size() < count; tries++) {
      if (tries > 100L * count) {
        throw new IllegalArgumentException("the kernels do not have " + count + " mutants");
      }
      String kernel = pick(names, random);
      Operator operator = pick(List.of(Operator.values()), random);
      List<List<Mutant>> lines = candidates(kernel, kernels.get(kernel), operator);
      if (!lines.isEmpty()) {
        Mutant mutant = pick(pick(lines, random), random);
        if (seen.add(mutant.key())) {
          mutants.add(mutant);
        }
      }
    }
    return mutants;
  }

  private static List<List<Mutant>> candidates(String kernel, List<String> ptx, Operator operator) {
    var lines = new ArrayList<List<Mutant>>();
    for (int i = 0; i < ptx.size(); i++) {
      String line = ptx.get(i);
      int number = i + 1;
      if (line.contains(";") && !line.startsWith(".") && !line.startsWith("//")) {
        lines.add(
            operator.apply(line, ptx.subList(0, i)).stream()
                .map(after -> new Mutant(kernel, operator, number, line, after))
                .toList());
      }
    }
    lines.removeIf(List::isEmpty);
    return lines;
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
