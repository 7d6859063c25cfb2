package assay.golden.internal.generate;

import assay.files.Claim;
import assay.files.Computes;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.reference.BadInputException;
import assay.reference.Expression;
import assay.reference.QuantizedX;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** A claim, with the shapes of each of its formats worked out. Threads may share it. */
public final class Domain {
  private static final int MAX_BATCH = 16;

  private record Key(int kStep, int nStep, List<Expression> conditions) {}

  private final Map<Format, ShapeSpace> spaces = new HashMap<>();
  private final List<Computes> computes;
  private final List<Long> constants = new ArrayList<>();

  /** Leaves out the formats that no shape fits, and refuses a claim that has no others. */
  public Domain(Claim claim) {
    if (claim.computes().isEmpty()) {
      throw new BadInputException("nothing says what it computes");
    }
    var solved = new HashMap<Key, Optional<ShapeSpace>>();
    for (Format format : claim.computes().stream().map(Computes::format).distinct().toList()) {
      var key = new Key(format.kStep(), format.nStep(), claim.conditions(format));
      solved
          .computeIfAbsent(key, _ -> ShapeSpace.of(claim, format))
          .ifPresent(space -> spaces.put(format, space));
    }
    computes = claim.computes().stream().filter(each -> spaces.containsKey(each.format())).toList();
    if (computes.isEmpty()) {
      Format format = claim.computes().getFirst().format();
      throw new BadInputException(
          "requires: no shape with M <= %s, K <= %s and N <= %s%s%s"
              .formatted(
                  claim.maxM(),
                  claim.maxK(),
                  claim.maxN(),
                  claim.requires().isEmpty()
                      ? ""
                      : " satisfies '" + String.join("' and '", claim.requires()) + "'",
                  format.kStep() * format.nStep() == 1 ? "" : " in whole groups of " + format));
    }
    claim
        .conditions(computes.getFirst().format())
        .forEach(condition -> constants.addAll(condition.constants()));
    computes.stream()
        .map(each -> each.types().quantized())
        .filter(x -> x != null && x.group() != QuantizedX.WHOLE_ROW)
        .map(x -> (long) x.group())
        .distinct()
        .forEach(constants::add);
  }

  public List<Computes> computes() {
    return computes;
  }

  /** The numbers in the conditions, and the groups of a quantized x. */
  public List<Long> constants() {
    return constants;
  }

  public ShapeSpace space(Computes which) {
    return Objects.requireNonNull(spaces.get(which.format()));
  }

  /**
   * Gives each family of formats the same chance, however many members it has, and favours plain
   * calls.
   */
  public static Computes pick(List<Computes> choices, Dice dice) {
    String family = dice.pick(choices.stream().map(each -> each.format().id()).distinct().toList());
    List<Computes> members =
        choices.stream().filter(each -> each.format().id().equals(family)).toList();
    Computes picked = dice.pick(members);
    for (int tries = 0; tries < 2 && picked.batch() != Computes.Batch.NONE; tries++) {
      picked = dice.pick(members);
    }
    return picked;
  }

  /** Draws B and E, where the product has them. */
  public static Sizes withBatch(Computes which, Sizes sizes, Dice dice) {
    int pairs = dice.logUniform(dice.percent(70) ? 4 : MAX_BATCH);
    return switch (which.batch()) {
      case NONE -> sizes.withBatch(1, 1);
      case PAIRED -> sizes.withBatch(pairs, pairs);
      case GATHER, GATHER_BOTH ->
          sizes.withBatch(pairs, dice.logUniform(dice.percent(70) ? 4 : MAX_BATCH));
    };
  }

  /** Draws each of {@code axes} in turn, up to the largest size that is still affordable. */
  public Sizes draw(
      Computes which,
      Sizes from,
      List<Axis> axes,
      Predicate<Sizes> affordable,
      SizePicker picker,
      Dice dice) {
    ShapeSpace space = space(which);
    Sizes sizes = from;
    boolean focused = dice.percent(15);
    for (Axis axis : axes) {
      int most = largest(space, axis, sizes, affordable);
      sizes =
          sizes.with(axis, picker.pick(space, axis, which.format().group(), most, focused, dice));
    }
    return space.construct(sizes, dice);
  }

  /**
   * Draws a shape that is long in all three axes at once. They grow together, since an axis that is
   * drawn alone leaves little for the others.
   */
  public Sizes drawBroad(
      Computes which, Sizes from, Predicate<Sizes> affordable, SizePicker picker, Dice dice) {
    ShapeSpace space = space(which);
    var growing = new ArrayList<Axis>();
    for (Axis axis : Axis.values()) {
      growing.addAll(Collections.nCopies(dice.between(1, axis == Axis.M ? 2 : 4), axis));
    }
    Sizes top = from;
    while (!growing.isEmpty()) {
      Axis axis = dice.pick(growing);
      Sizes longer = top.with(axis, space.size(axis, 2 * space.index(axis, top.get(axis)) + 1));
      if (!longer.equals(top) && affordable.test(longer)) {
        top = longer;
      } else {
        growing.removeIf(axis::equals);
      }
    }
    Sizes sizes = top;
    for (Axis axis : Axis.values()) {
      int most = top.get(axis);
      sizes =
          sizes.with(
              axis, picker.between(space, axis, which.format().group(), most / 3, most, dice));
    }
    return space.construct(sizes, dice);
  }

  public static int largest(ShapeSpace space, Axis axis, Sizes from, Predicate<Sizes> affordable) {
    int low = 0;
    int high = space.count(axis) - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (affordable.test(from.with(axis, space.size(axis, middle)))) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return space.size(axis, low);
  }
}
