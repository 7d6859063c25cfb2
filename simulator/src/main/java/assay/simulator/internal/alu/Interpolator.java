package assay.simulator.internal.alu;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One function of an H100's special function unit: a quadratic for each segment of its argument, in
 * fixed point.
 *
 * <p>Its resource has a line for each segment, with its constant, linear and square coefficients.
 * They were solved from the GPU's output for every argument of the segment.
 */
final class Interpolator {
  static final Interpolator RCP = new Interpolator("rcp.txt");
  static final Interpolator RSQRT = new Interpolator("rsqrt.txt");
  static final Interpolator SQRT = new Interpolator("sqrt.txt");
  static final Interpolator EX2 = new Interpolator("ex2.txt");
  static final Interpolator LG2 = new Interpolator("lg2.txt");
  static final Interpolator SIN = new Interpolator("sin.txt");
  static final Interpolator TANH = new Interpolator("tanh.txt");

  /** The bits of an argument that lie below its segment's number. */
  static final int OFFSET_BITS = 17;

  private final String file;
  private volatile long @Nullable [] coefficients;

  private Interpolator(String file) {
    this.file = file;
  }

  /** Evaluates the segment that the upper bits of {@code argument} name. */
  long at(int argument) {
    long[] table = coefficients;
    if (table == null) {
      table = read();
      coefficients = table;
    }
    int row = 3 * (argument >>> OFFSET_BITS);
    int offset = argument & ((1 << OFFSET_BITS) - 1);
    // The reciprocal has twice as many segments, so its offsets have a bit less.
    int linear = this == RCP ? offset >> 1 : offset;
    return table[row] + table[row + 1] * linear + table[row + 2] * square(offset);
  }

  /** The hardware's squarer drops the low bits of each partial product. */
  private static int square(int offset) {
    int sum = 0;
    for (int bits = offset; bits != 0; bits &= bits - 1) {
      sum += offset >> (OFFSET_BITS + 1 - Integer.numberOfTrailingZeros(bits));
    }
    return sum >> 1;
  }

  private long[] read() {

    try (InputStream in = Objects.requireNonNull(Interpolator.class.getResourceAsStream(file))) {
      String text = new String(in.readAllBytes(), StandardCharsets.US_ASCII);
      return Arrays.stream(text.split("\\s+")).mapToLong(Long::parseLong).toArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
