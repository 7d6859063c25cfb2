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

  @Override
  public void sumNibbles(NibbleRow x, Nibbles codes, double[] partials) {
    Arrays.fill(partials, 0);
    for (int i = 0; i < x.slices * NibbleRow.BATCHES; i++) {
      int batch = x.starts[i / NibbleRow.BATCHES] + i % NibbleRow.BATCHES;
      int zero = (int) codes.zeros[batch];
      long value = 0;
      long size = 0;
      for (int term = 0; term < Codec.BATCH; term++) {
        long digit = x.digits[NibbleRow.place(i, term)];
        int code = codes.code(batch * Codec.BATCH + term);
        value += digit * (code - zero);
        size += Math.abs(digit) * (code + zero);
      }
      double step = codes.scales[batch] * x.units[i];
      double scaled = (double) size * Math.abs(step);
      int lane = i % Nibbles.PARTIALS;
      partials[VALUE + lane] = Math.fma((double) value, step, partials[VALUE + lane]);
      partials[SIZE + lane] += scaled;
      partials[SLACK + lane] += scaled * codes.rounded[batch];
      partials[SLACK + Nibbles.PARTIALS + lane] += x.sizes[i] * x.units[i] * codes.rounded[batch];
    }
  }

  @Override
  public void fillPlanes(Nibbles codes) {
    for (int word = 0; word < codes.batches * Nibbles.WORDS_PER_BATCH; word++) {
      int plane = word % Nibbles.WORDS_PER_BATCH;
      codes.planes[plane * codes.stride + word / Nibbles.WORDS_PER_BATCH] = codes.words[word];
    }
  }

  @Override
  public void markBatches(Nibbles codes, int bits) {
    for (int batch = 0; batch < codes.batches; batch++) {
      codes.mark(batch, bits);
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
