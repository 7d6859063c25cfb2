package assay.golden.internal.generate;

import assay.files.Claim;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.reference.BadInputException;
import assay.reference.Expression;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The shapes that a claim allows for one format. Conditions on a single dimension are solved
 * outright; those that tie dimensions together are met by moving along one axis at a time.
 */
@SuppressWarnings("EnumOrdinal") // Its arrays have an entry for each axis.
public final class ShapeSpace {
  private static final int NEAR_STEPS = 300;
  private static final int FIRST_SIZES = 4;
  private static final int MAX_ANCHORS = 256;

  private final int[][] allowed = new int[Axis.values().length][];
  private final List<Expression> coupled = new ArrayList<>();
  private final List<Sizes> anchors = new ArrayList<>();

  private ShapeSpace(Claim claim, Format format) {
    List<Expression> conditions = claim.conditions(format);
    List<Expression> parts = conditions.stream().flatMap(c -> conjuncts(c).stream()).toList();
    for (Axis axis : Axis.values()) {
      List<Expression> own =
          parts.stream().filter(p -> List.of(axis).containsAll(axes(p))).toList();
      int step = axis == Axis.K ? format.kStep() : axis == Axis.N ? format.nStep() : 1;
      int limit = Sizes.of(claim.maxM(), claim.maxK(), claim.maxN()).get(axis);
      allowed[axis.ordinal()] =
          IntStream.rangeClosed(1, limit / step)
              .map(i -> i * step)
              .filter(size -> holds(own, Sizes.of(size, size, size)))
              .toArray();
    }
    parts.stream().filter(part -> axes(part).size() > 1).forEach(coupled::add);
    if (Arrays.stream(allowed).allMatch(sizes -> sizes.length > 0)) {
      findAnchors(conditions.stream().flatMap(c -> c.constants().stream()).toList());
    }
  }

  /** Empty if no shape satisfies the claim. */
  public static Optional<ShapeSpace> of(Claim claim, Format format) {
    return Optional.of(new ShapeSpace(claim, format)).filter(space -> !space.anchors.isEmpty());
  }

  private static List<Axis> axes(Expression expression) {
    return Arrays.stream(Axis.values()).filter(a -> expression.uses(a.name().charAt(0))).toList();
  }

  /** The operands of an outermost {@code &&}, or else the whole condition. */
  private static List<Expression> conjuncts(Expression condition) {
    String text = condition.toString();
    var parts = new ArrayList<String>();
    int depth = 0;
    int start = 0;
    boolean enclosed = text.startsWith("(");
    for (int i = 0; i < text.length(); i++) {
      depth += text.charAt(i) == '(' ? 1 : text.charAt(i) == ')' ? -1 : 0;
      enclosed &= depth > 0 || i == text.length() - 1;
      if (depth == 0 && (text.startsWith("||", i) || text.charAt(i) == '?')) {
        return List.of(condition);
      }
      if (depth == 0 && text.startsWith("&&", i)) {
        parts.add(text.substring(start, i));
        start = i + 2;
      }
    }
    if (parts.isEmpty() && !enclosed) {
      return List.of(condition);
    }
    parts.add(enclosed ? text.substring(1, text.length() - 1) : text.substring(start));
    return parts.stream().flatMap(part -> conjuncts(Expression.parse(part)).stream()).toList();
  }

  private static boolean holds(List<Expression> conditions, Sizes sizes) {
    try {
      for (Expression condition : conditions) {
        if (condition.evaluate(sizes.m(), sizes.k(), sizes.n()) == 0) {
          return false;
        }
      }
      return true;
    } catch (BadInputException _) {
      // It divides by zero here, so it is not true.
      return false;
    }
  }

  private void findAnchors(List<Long> constants) {
    int[][] likely = new int[allowed.length][];
    for (Axis axis : Axis.values()) {
      LongStream named = constants.stream().limit(24).flatMapToLong(c -> LongStream.of(c, c + 1));
      likely[axis.ordinal()] =
          LongStream.concat(named, LongStream.range(0, 25).map(i -> i < 4 ? i : 1L << (i - 2)))
              .mapToInt(size -> step(axis, size, 0))
              .distinct()
              .sorted()
              .toArray();
    }
    collect(likely);
    for (int axis = 0; axis < allowed.length && anchors.isEmpty(); axis++) {
      int[][] widened = likely.clone();
      widened[axis] = allowed[axis];
      collect(widened);
    }
    anchors.sort(Comparator.comparingDouble(Sizes::terms));
  }

  private void collect(int[][] candidates) {
    for (int m : candidates[Axis.M.ordinal()]) {
      for (int k : candidates[Axis.K.ordinal()]) {
        for (int n : candidates[Axis.N.ordinal()]) {
          if (holds(coupled, Sizes.of(m, k, n))) {
            anchors.add(Sizes.of(m, k, n));
          }
          if (anchors.size() == (coupled.isEmpty() ? 1 : MAX_ANCHORS)) {
            return;
          }
        }
      }
    }
  }

  public Sizes smallest() {
    return anchors.getFirst();
  }

  /** How many sizes the axis can have. */
  public int count(Axis axis) {
    return allowed[axis.ordinal()].length;
  }

  /** The sizes in ascending order; an index past an end gives that end. */
  public int size(Axis axis, int index) {
    return allowed[axis.ordinal()][Math.clamp(index, 0, count(axis) - 1)];
  }

  public int largest(Axis axis) {
    return size(axis, count(axis));
  }

  /** The index of the first size that is at least {@code size}, or else of the last. */
  public int index(Axis axis, long size) {
    int found =
        Arrays.binarySearch(allowed[axis.ordinal()], Math.clamp(size, 0, Integer.MAX_VALUE));
    return Math.min(found >= 0 ? found : -found - 1, count(axis) - 1);
  }

  /** The size that lies {@code steps} allowed sizes from {@code size}. */
  public int step(Axis axis, long size, int steps) {
    return size(axis, index(axis, size) + steps);
  }

  /** Sizes below {@code size} that a shrinker should try, in ascending order. */
  public List<Integer> smaller(Axis axis, int size) {
    var sizes = new TreeSet<Integer>();
    for (int i = 0; i < FIRST_SIZES; i++) {
      sizes.add(size(axis, i));
    }
    for (int tile = 2; tile < size; tile *= 2) {
      for (int near : new int[] {tile, tile + 1, size % tile, tile + size % tile}) {
        sizes.add(step(axis, near, 0));
      }
    }
    return List.copyOf(sizes.headSet(size));
  }

  public boolean accepts(Sizes sizes) {
    return Arrays.stream(Axis.values()).allMatch(a -> step(a, sizes.get(a), 0) == sizes.get(a))
        && holds(coupled, sizes);
  }

  /** An allowed shape that keeps as much of {@code wish} as it can. */
  public Sizes construct(Sizes wish, Dice dice) {
    Sizes snapped = wish;
    for (Axis axis : Axis.values()) {
      snapped = snapped.with(axis, step(axis, wish.get(axis), 0));
    }
    List<Axis> order = dice.shuffled(List.of(Axis.values()));
    for (Axis axis : order) {
      Optional<Sizes> found = along(axis, snapped);
      if (found.isPresent()) {
        return found.get();
      }
    }
    Sizes reached = dice.pick(anchors).withBatch(wish.pairs(), wish.matrices());
    for (Axis axis : order) {
      reached = along(axis, reached.with(axis, snapped.get(axis))).orElse(reached);
    }
    return reached;
  }

  /** An allowed shape that differs from {@code from} in one axis at most, and by little. */
  public Optional<Sizes> along(Axis axis, Sizes from) {
    int start = index(axis, from.get(axis));
    IntStream near =
        IntStream.range(0, 2 * NEAR_STEPS).map(i -> start + (i % 2 == 0 ? i / 2 : -i / 2 - 1));
    IntStream related =
        LongStream.of(from.m(), from.k(), from.n())
            .flatMap(v -> LongStream.of(v, 2 * v, 3 * v, 4 * v, v / 2, v / 3, v / 4))
            .mapToInt(size -> index(axis, size));
    IntStream below = IntStream.iterate(start, i -> i > 0, i -> i * 15 / 16);
    IntStream above = IntStream.iterate(start, i -> i < count(axis), i -> i + i / 16 + 1);
    return IntStream.concat(IntStream.concat(near, below), IntStream.concat(related, above))
        .mapToObj(i -> from.with(axis, size(axis, i)))
        .filter(sizes -> holds(coupled, sizes))
        .findFirst();
  }
}
