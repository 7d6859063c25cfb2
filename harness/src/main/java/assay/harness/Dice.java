package assay.harness;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;

/** Seeded choices that are the same on every machine: no draw goes through a library function. */
public final class Dice {
  private final SplittableRandom random;

  public Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  /** One of many independent streams of a seed. */
  public static Dice of(long seed, long stream) {
    return new Dice(
        new SplittableRandom(seed).nextLong() ^ new SplittableRandom(~stream).nextLong());
  }

  public long bits() {
    return random.nextLong();
  }

  public int below(int bound) {
    return random.nextInt(bound);
  }

  /** Both ends are included. */
  public int between(int least, int most) {
    return most <= least ? least : random.nextInt(least - 1, most) + 1;
  }

  public boolean percent(int chance) {
    return below(100) < chance;
  }

  public double fraction() {
    return random.nextDouble();
  }

  public int sign() {
    return random.nextBoolean() ? 1 : -1;
  }

  /** From 1 to {@code most}, with each octave as likely as any other. */
  public int logUniform(int most) {
    int low = 1 << below(Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(most, 1)));
    return between(low, Math.min(most, 2 * low - 1));
  }

  /** Nearly normal, with a deviation of 0.29, and strictly between −1 and 1. */
  public double bell() {
    long bits = bits();
    long sum = (bits & 0xffff) + (bits >>> 16 & 0xffff) + (bits >>> 32 & 0xffff) + (bits >>> 48);
    return ((double) sum + fraction()) * 0x1p-17 - 1;
  }

  public int oneOf(int... choices) {
    return choices[below(choices.length)];
  }

  public <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  public <T> List<T> shuffled(List<T> items) {
    var copy = new ArrayList<>(items);
    for (int i = copy.size() - 1; i > 0; i--) {
      Collections.swap(copy, i, below(i + 1));
    }
    return copy;
  }

  /** An index below {@code length}, often at an end or at the seam between two likely tiles. */
  public int place(int length) {
    int tile = 1 << between(1, 12);
    int place =
        switch (below(11)) {
          case 0, 1 -> length - 1;
          case 2 -> length - logUniform(Math.min(length, 64));
          case 3 -> logUniform(Math.min(length, 8)) - 1;
          case 4 -> (length - 1) / tile * tile - below(2);
          case 5 -> below(length) / tile * tile - below(2);
          case 6 -> part(length) - below(2);
          default -> below(length);
        };
    return Math.clamp(place, 0, length - 1);
  }

  /** Where one of a few equal parts begins. */
  private int part(int length) {
    int parts = oneOf(2, 2, 3, 4, 8);
    return Math.ceilDiv(length, parts) * between(1, parts - 1);
  }

  /** A significand from 1 to below 2 that fills {@code precision} bits, or is at an edge. */
  public double significand(int precision) {
    int steps = 1 << (precision - 1);
    int step =
        switch (below(12)) {
          case 0 -> 0;
          case 1 -> 1;
          case 2 -> steps - 1;
          default -> below(steps);
        };
    return 1 + (double) step / steps;
  }
}
