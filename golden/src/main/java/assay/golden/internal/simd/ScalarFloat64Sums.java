package assay.golden.internal.simd;

import assay.reference.simd.Codec;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The definition of {@link Float64Sums}. */
public enum ScalarFloat64Sums implements Float64Sums {
  INSTANCE;

  @Override
  public boolean allFinite(float[] values) {
    return IntStream.range(0, values.length).allMatch(i -> Float.isFinite(values[i]));
  }

  @Override
  public Extent extent(float[] values) {
    return Extent.ZEROS.with(values, 0);
  }

  @Override
  public void sum(double[] x, int from, LinearTerms terms, double[] partials) {
    Arrays.fill(partials, 0);
    for (int k = 0; k < x.length; k++) {
      int i = k % PARTIALS;
      partials[VALUE + i] = Math.fma(x[k], terms.weight(from + k), partials[VALUE + i]);
      partials[SIZE + i] = Math.fma(Math.abs(x[k]), terms.size(from + k), partials[SIZE + i]);
      partials[SLACK + i] = Math.fma(Math.abs(x[k]), terms.slack(from + k), partials[SLACK + i]);
    }
  }

  @Override
  public void sumFactored(double[] x, int from, LinearTerms terms, double[] partials) {
    Arrays.fill(partials, 0);
    for (int block = 0; block < x.length; block += PARTIALS) {
      int entry = (from + block) >>> terms.shift;
      double scale = terms.scales[entry];
      for (int i = 0; i < QUARTER; i++) {
        double size = 0;
        for (int j = i; j < PARTIALS; j += QUARTER) {
          int k = block + j;
          partials[VALUE + j] = Math.fma(x[k], terms.weight(from + k), partials[VALUE + j]);
          size += Math.abs(x[k] * terms.elements[from + k]);
        }
        partials[SIZE + i] = Math.fma(size, Math.abs(scale), partials[SIZE + i]);
        partials[SLACK + i] = Math.fma(size, terms.slackSlopes[entry], partials[SLACK + i]);
      }
    }
  }

  /** A size is {@code |x|·(q + z)}, taken as {@code |x|·(q − z)} and twice {@code |x|·z}. */
  @Override
  public void sumNibbles(Nibbles.Row x, Nibbles codes, double[] partials) {
    Arrays.fill(partials, 0);
    for (int batch = 0; batch < x.values.length / Codec.BATCH; batch++) {
      int g = (x.firstBatch + batch) >>> codes.shift;
      double zero = codes.column.zeros[g];
      double scale = codes.column.scales[g];
      for (int lane = 0; lane < Nibbles.PER_WORD; lane++) {
        double value = 0;
        double size = x.doubledSizes[batch * Nibbles.PER_WORD + lane] * zero;
        for (int i = lane; i < Codec.BATCH; i += Nibbles.PER_WORD) {
          int k = batch * Codec.BATCH + i;
          double difference = codes.code(x.firstBatch * Codec.BATCH + k) - zero;
          value = Math.fma(x.values[k], difference, value);
          size = Math.fma(Math.abs(x.values[k]), difference, size);
        }
        partials[VALUE + lane] = Math.fma(value, scale, partials[VALUE + lane]);
        partials[SIZE + lane] = Math.fma(size, Math.abs(scale), partials[SIZE + lane]);
      }
    }
  }

  @Override
  public void findBits(LinearTerms terms, int bits, boolean[] found) {
    for (int entry = 0; entry < found.length; entry++) {
      int seen = 0;
      for (int i = 0; i < PARTIALS; i++) {
        float product = terms.elements[(entry << terms.shift) + i] * (float) terms.scales[entry];
        seen |= Float.floatToRawIntBits(product);
      }
      found[entry] = (seen & bits) != 0;
    }
  }
}
