package assay.simulator.differential;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;

/**
 * Edge and random values of each type. Recordings depend on every bit of them, so they come from
 * {@link Random}, whose sequence is specified, and not from the code under test.
 */
final class Operands {
  private static final Map<String, long[]> EDGES = new HashMap<>();
  private static final Map<String, Integer> BITS = new HashMap<>();

  private Operands() {}

  /** The field widths of a float type. */
  record FloatBits(int exponent, int fraction) {
    static FloatBits of(String type) {
      return switch (type) {
        case "e4m3" -> new FloatBits(4, 3);
        case "e5m2" -> new FloatBits(5, 2);
        case "f16" -> new FloatBits(5, 10);
        case "bf16" -> new FloatBits(8, 7);
        case "f32", "tf32" -> new FloatBits(8, 23);
        case "f64" -> new FloatBits(11, 52);
        default -> throw new IllegalArgumentException(type);
      };
    }

    int bias() {
      return (1 << (exponent - 1)) - 1;
    }

    long sign() {
      return 1L << (exponent + fraction);
    }

    /** Two to a power, kept between zero and the greatest finite binade. */
    long power(int power) {
      return (long) Math.clamp(power + bias(), 0, 2 * bias()) << fraction;
    }

    /** A value of either sign, with an exponent in a range, whose fraction often ends early. */
    long random(Random random, int least, int greatest) {
      long bits = random.nextLong() >>> -fraction;
      long tail = (1L << random.nextInt(fraction + 1)) - 1;
      bits =
          switch (random.nextInt(6)) {
            case 0, 1 -> bits & ~tail;
            case 2 -> bits | tail;
            default -> bits;
          };
      long signed = random.nextBoolean() ? sign() | bits : bits;
      return signed | power(least + random.nextInt(greatest - least + 1));
    }

    long[] edges() {
      long unit = 1L << fraction;
      long one = power(0);
      long infinity = sign() - unit;
      return LongStream.of(
              0,
              1,
              unit / 2,
              unit - 1,
              unit,
              unit + 1,
              power(-fraction - 1),
              power(-1),
              one - 1,
              one,
              one + 1,
              one + unit / 2,
              power(1),
              power(1) + unit / 4,
              power(bias()),
              infinity - 1,
              infinity,
              infinity + 1,
              infinity + unit / 2,
              sign() - 1)
          .flatMap(bits -> LongStream.of(bits, bits | sign()))
          .toArray();
    }
  }

  /** Exponents near which some narrower type, or some instruction, changes its behaviour. */
  private static final int[] THRESHOLDS = {
    -150, -149, -133, -127, -126, -63, -25, -24, -16, -14, -9, -6, 7, 8, 15, 16, 23, 31, 32, 52, 63,
    64, 126, 127
  };

  static int bits(String type) {
    if (type.endsWith("x2")) {
      return 2 * bits(type.replace("x2", ""));
    }
    return switch (type) {
      case "pred" -> 1;
      case "e4m3", "e5m2" -> 8;
      default -> BITS.computeIfAbsent(type, _ -> Integer.parseInt(type.replaceAll("\\D", "")));
    };
  }

  static boolean isFloat(String type) {
    return type.contains("f") || type.startsWith("e");
  }

  static long[] edges(String type) {
    if (!EDGES.containsKey(type)) {
      EDGES.put(type, listEdges(type));
    }
    return EDGES.get(type);
  }

  private static long[] listEdges(String type) {
    if (type.endsWith("x2")) {
      String half = type.replace("x2", "");
      long[] edges = edges(half);
      long[] pairs = new long[edges.length];
      Arrays.setAll(pairs, i -> edges[i] | edges[(i + 11) % edges.length] << bits(half));
      return pairs;
    }
    if (isFloat(type)) {
      return FloatBits.of(type).edges();
    }
    long mask = -1L >>> -bits(type);
    return LongStream.of(
            0,
            1,
            2,
            7,
            8,
            15,
            16,
            24,
            31,
            32,
            33,
            63,
            64,
            127,
            128,
            255,
            256,
            0x7fff,
            0x8000,
            0xffff,
            0x80_0000,
            0x7fff_ffff,
            0x8000_0000L,
            0xffff_ffffL,
            1L << 32,
            mask >>> 1)
        .flatMap(value -> LongStream.of(value & mask, ~value & mask))
        .distinct()
        .toArray();
  }

  static long edge(String type, Random random) {
    long[] edges = edges(type);
    return edges[random.nextInt(edges.length)];
  }

  static long random(String type, Random random) {
    if (type.endsWith("x2")) {
      String half = type.replace("x2", "");
      return random(half, random) | random(half, random) << bits(half);
    }
    int kind = random.nextInt(8);
    if (kind == 0) {
      return edge(type, random);
    }
    if (isFloat(type)) {
      FloatBits format = FloatBits.of(type);
      int threshold = THRESHOLDS[random.nextInt(THRESHOLDS.length)];
      return switch (kind) {
        case 1, 2 -> format.random(random, -format.bias(), format.bias());
        case 3, 4 -> format.random(random, threshold - 1, threshold);
        default -> format.random(random, -5, 6);
      };
    }
    long bits = random.nextLong() >> -bits(type);
    long value =
        switch (kind) {
          case 1, 2 -> random.nextInt(70);
          case 3 -> bits >> random.nextInt(bits(type));
          case 4 -> bits >> random.nextInt(bits(type)) << random.nextInt(bits(type));
          default -> bits;
        };
    return value & -1L >>> -bits(type);
  }

  /**
   * For each of {@code types}, {@code count} values. The first two types meet in every pair of
   * their edges; the rest is random.
   */
  static long[][] columns(List<String> types, int count) {
    Random random = new Random(types.hashCode());
    long[][] columns = new long[types.size()][count];
    for (int column = 0; column < types.size(); column++) {
      for (int i = 0; i < count; i++) {
        columns[column][i] = random(types.get(column), random);
      }
    }
    long[] first = edges(types.getFirst());
    long[] second = types.size() > 1 ? edges(types.get(1)) : new long[1];
    int period = first.length * second.length;
    for (int i = 0; i < period; i++) {
      columns[0][i] = first[i % first.length];
      for (int column = 1; column < types.size(); column++) {
        if (column == 1) {
          columns[1][i] = second[i / first.length];
        } else if (random.nextBoolean()) {
          columns[column][i] = edge(types.get(column), random);
        }
      }
    }
    return columns;
  }
}
