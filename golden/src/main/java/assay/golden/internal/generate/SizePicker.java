package assay.golden.internal.generate;

import assay.harness.Axis;
import assay.harness.Dice;
import java.util.List;

/**
 * Draws one dimension, mostly at the edge of a tile, a step or a threshold that a kernel may have.
 */
public final class SizePicker {
  /** Hidden, feed-forward and vocabulary sizes of well-known decoders. */
  private static final int[] MODEL_SIZES = {
    256, 576, 768, 896, 1024, 1152, 1280, 1536, 2048, 2304, 2560, 2880, 3072, 3584, 4096, 4864,
    5120, 6144, 7168, 8192, 9728, 11008, 12288, 13824, 14336, 18944, 28672, 32000, 32768, 50257,
    128256, 151936, 201088, 262144
  };

  private static final int BY_LANDMARK = 10;
  private static final int TRIES = 12;

  private final int[] landmarks;

  /**
   * The landmarks are numbers found in the kernel; one that is listed twice is drawn twice as
   * often.
   */
  public SizePicker(List<Long> landmarks) {
    this.landmarks =
        landmarks.stream()
            .mapToLong(Math::abs)
            .filter(number -> number > 1 && number <= 1 << 25)
            .mapToInt(Math::toIntExact)
            .sorted()
            .toArray();
  }

  /**
   * An allowed size of at most {@code most}, unless the least is larger.
   *
   * @param focused whether to keep to the landmarks, as the other axes of this shape do
   */
  public int pick(ShapeSpace space, Axis axis, int group, int most, boolean focused, Dice dice) {
    int last = space.index(axis, most);
    int index =
        switch (focused && dice.percent(75) ? BY_LANDMARK : dice.below(20)) {
          case 0, 1 -> dice.below(4);
          case 2, 3 -> dice.below(Math.min(last + 1, axis == Axis.K ? 160 : 40));
          case 4, 5, 6 -> dice.logUniform(last + 1) - 1;
          case 7 -> dice.below(last + 1);
          case 8 -> last - offset(dice);
          case 9 -> space.index(axis, upTo(MODEL_SIZES, most, dice));
          case BY_LANDMARK, 11, 12 ->
              space.index(axis, landmark(axis, group, most, dice)) + offset(dice);
          case 13 ->
              space.index(axis, multiple(upTo(landmarks, most, dice), most, dice)) + offset(dice);
          default ->
              space.index(axis, tiles(axis == Axis.K ? group : 1, most, dice)) + offset(dice);
        };
    return space.size(axis, index > last ? last - dice.below(Math.min(last + 1, 3)) : index);
  }

  /** The same, but of at least {@code least}, unless the largest is smaller. */
  public int between(ShapeSpace space, Axis axis, int group, int least, int most, Dice dice) {
    for (int tries = 0; tries < TRIES; tries++) {
      int size = pick(space, axis, group, most, false, dice);
      if (size >= least) {
        return size;
      }
    }
    return space.size(axis, dice.between(space.index(axis, least), space.index(axis, most)));
  }

  /** A k below {@code length} that the kernel may treat apart, counted from either end. */
  public int term(int length, int group, Dice dice) {
    long number = landmark(Axis.K, group, length, dice) + dice.oneOf(0, 0, 0, 1, -1);
    return Math.clamp(dice.percent(80) ? number : length - number, 0, length - 1);
  }

  private static int offset(Dice dice) {
    return dice.percent(85) ? dice.oneOf(0, 0, 0, 1, 1, -1) : dice.sign() * dice.logUniform(16);
  }

  /** A kernel may count an axis in groups, vectors or bytes. */
  private long landmark(Axis axis, int group, int most, Dice dice) {
    long number = upTo(landmarks, most, dice);
    long unit = axis == Axis.K && dice.percent(50) ? group : 1 << dice.between(1, 8);
    return switch (dice.below(8)) {
      case 0, 1 ->
          (number + dice.below(2)) * unit <= most ? (number + dice.below(2)) * unit : number;
      case 2 -> number >> dice.between(1, 2);
      default -> number;
    };
  }

  /** Whole tiles, and perhaps a part of one that is whole in a smaller unit. */
  private static long tiles(int group, int most, Dice dice) {
    int tile = Integer.highestOneBit(dice.logUniform(most)) * dice.oneOf(1, 1, 1, 1, 1, 1, 3, 5);
    long whole = multiple(dice.percent(15) && group > 1 ? group : tile, most, dice);
    int unit = Integer.highestOneBit(dice.logUniform(tile));
    return dice.percent(25) ? whole + (long) dice.sign() * unit : whole;
  }

  private static long multiple(int tile, int most, Dice dice) {
    int room = Math.max(1, most / tile);
    return (long) tile * dice.logUniform(dice.percent(70) ? Math.min(room, 5) : room);
  }

  private static int upTo(int[] ascending, int most, Dice dice) {
    int count = 0;
    while (count < ascending.length && ascending[count] <= most) {
      count++;
    }
    return count == 0 ? dice.logUniform(most) : ascending[dice.below(count)];
  }
}
