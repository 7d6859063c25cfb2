package assay.reference.format;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.format.part.Bits;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class BitsTest {
  @Test
  void aRunOfCodesIsStoredAsEachWouldBeAndSparesItsNeighbours() {
    var random = new SplittableRandom(1);
    for (int round = 0; round < 2000; round++) {
      int width = random.nextInt(1, 33);
      int start = random.nextInt(70);
      int[] codes = random.ints(random.nextInt(20)).toArray();
      byte[] expected = new byte[Math.ceilDiv(start + width * codes.length, Byte.SIZE) + round % 2];
      random.nextBytes(expected);
      byte[] actual = expected.clone();
      for (int i = 0; i < codes.length; i++) {
        Bits.set(MemorySegment.ofArray(expected), start + (long) i * width, width, codes[i]);
      }
      Bits.setAll(MemorySegment.ofArray(actual), start, width, codes);
      assertThat(actual)
          .as("%d codes of %d bits from %d", codes.length, width, start)
          .isEqualTo(expected);
    }
  }
}
