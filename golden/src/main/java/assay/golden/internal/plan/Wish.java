package assay.golden.internal.plan;

import assay.golden.internal.generate.ShapeSpace;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** What a goal asks of a shape. */
record Wish(Want m, Want k, Want n) {
  /** How many allowed sizes are looked at for the most ragged one. */
  private static final int RAGGED_REACH = 64;

  /** Conditions that tie axes together are met by chance moves, so one miss proves little. */
  private static final int SEARCHES = 8;

  /** What an axis must be. {@code ANY} only suggests its size. */
  enum Kind {
    ANY,
    SMALLEST,
    AT_LEAST,
    /** At least its size, and a multiple of as small a power of two as the claim allows. */
    RAGGED
  }

  /** What is asked of one axis. */
  record Want(Kind kind, int size) {
    static final Want SMALLEST = new Want(Kind.SMALLEST, 1);

    static Want about(int size) {
      return new Want(Kind.ANY, size);
    }

    static Want atLeast(int size) {
      return new Want(Kind.AT_LEAST, size);
    }

    static Want ragged(int size) {
      return new Want(Kind.RAGGED, size);
    }
  }

  private Want of(Axis axis) {
    return switch (axis) {
      case M -> m;
      case K -> k;
      case N -> n;
    };
  }

  private Wish resized(ToIntFunction<Axis> sizes) {
    Function<Axis, Want> want =
        axis -> new Want(of(axis).kind, Math.max(1, sizes.applyAsInt(axis)));
    return new Wish(want.apply(Axis.M), want.apply(Axis.K), want.apply(Axis.N));
  }

  /** As much of this as any of the spaces allows. */
  Wish within(List<ShapeSpace> spaces) {
    Wish wish =
        resized(
            axis -> {
              int largest =
                  spaces.stream().mapToInt(space -> space.largest(axis)).max().orElseThrow();
              return Math.min(
                  of(axis).size, of(axis).kind == Kind.RAGGED ? largest / 2 + 1 : largest);
            });
    while (spaces.stream().noneMatch(wish::fits)) {
      Wish wider = wish;
      wish = wider.resized(axis -> wider.of(axis).size / 2);
      if (wish.equals(wider)) {
        return new Wish(Want.about(1), Want.about(1), Want.about(1));
      }
    }
    return wish;
  }

  boolean fits(ShapeSpace space) {
    return find(space, 0).isPresent();
  }

  /** A shape that meets this wish. Each {@code turn} after the first gives another if it can. */
  Optional<Sizes> find(ShapeSpace space, int turn) {
    for (int search = 0; search < SEARCHES; search++) {
      Dice dice = Dice.of(turn, search);
      Sizes wished = space.smallest();
      for (Axis axis : Axis.values()) {
        wished = wished.with(axis, sizeFor(axis, space, turn + search == 0 ? 0 : dice.below(4)));
      }
      Sizes found = space.construct(wished, dice);
      if (isMetBy(found, space)) {
        return Optional.of(found);
      }
    }
    return turn == 0 ? Optional.empty() : find(space, 0);
  }

  private int sizeFor(Axis axis, ShapeSpace space, int quarters) {
    Want want = of(axis);
    long size = want.size + (long) quarters * Math.max(1, Integer.highestOneBit(want.size) / 4);
    return switch (want.kind) {
      case SMALLEST -> space.smallest().get(axis);
      case ANY, AT_LEAST -> space.step(axis, size, 0);
      case RAGGED -> mostRagged(axis, space, size <= space.largest(axis) / 2 ? size : want.size);
    };
  }

  private static int mostRagged(Axis axis, ShapeSpace space, long least) {
    return IntStream.range(0, RAGGED_REACH)
        .mapToObj(steps -> space.step(axis, least, steps))
        .min(Comparator.comparingInt(Integer::numberOfTrailingZeros))
        .orElseThrow();
  }

  boolean isMetBy(Sizes sizes, ShapeSpace space) {
    return Arrays.stream(Axis.values()).allMatch(axis -> isMetBy(axis, sizes.get(axis), space));
  }

  private boolean isMetBy(Axis axis, int size, ShapeSpace space) {
    Want want = of(axis);
    return switch (want.kind) {
      case ANY -> true;
      case SMALLEST -> size <= space.smallest().get(axis);
      case AT_LEAST -> size >= want.size;
      case RAGGED ->
          size >= want.size
              && Integer.lowestOneBit(size)
                  <= Integer.lowestOneBit(mostRagged(axis, space, want.size));
    };
  }

  @Override
  public String toString() {
    var parts = new StringJoiner(" with ").setEmptyValue("any shape");
    for (Axis axis : Axis.values()) {
      switch (of(axis).kind) {
        case ANY -> {}
        case SMALLEST -> parts.add("the least " + axis);
        case AT_LEAST -> parts.add(axis + " >= " + of(axis).size);
        case RAGGED -> parts.add("a ragged " + axis + " >= " + of(axis).size);
      }
    }
    return parts.toString();
  }
}
