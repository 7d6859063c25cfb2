package assay.golden.internal.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class FloatRunsTest {
  @Test
  void bitsTellWhatArithmeticDoes() {
    var random = new SplittableRandom(1);
    for (int round = 0; round < 3000; round++) {
      float[] values = new float[5];
      double largest = 0;
      double quantum = Double.POSITIVE_INFINITY;
      for (int i = 0; i < values.length; i++) {
        int any = random.nextInt(random.nextBoolean() ? 0x7f800000 : 0x00800000);
        int size = random.nextInt(3) == 0 ? 0 : (any & (-1 << random.nextInt(26)));
        values[i] = Float.intBitsToFloat(size | random.nextInt(2) << 31);
        if (i >= 1 && i < 4) {
          largest = Math.max(largest, Math.abs(values[i]));
          quantum = Math.min(quantum, ErrorModel.lowestBit(values[i]));
        }
      }
      assertThat(FloatRuns.largest(values, 1, 4)).isEqualTo(largest);
      assertThat(FloatRuns.quantum(values, 1, 4)).isEqualTo(quantum);
    }
  }
}
