package assay.reference.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PackingTest {
  @ParameterizedTest
  @CsvSource({"2,16,4,512", "3,8,3,512", "4,8,4,512", "5,8,5,512", "6,4,3,256", "8,4,4,256"})
  void sizesFollowFromTheBits(int bits, int factor, int bytes, int alignment) {
    assertThat(Packing.packFactor(bits)).isEqualTo(factor);
    assertThat(Packing.bytesPerPack(bits)).isEqualTo(bytes);
    assertThat(Packing.qmvAlignment(bits)).isEqualTo(alignment);
  }

  @Test
  void threeBitCodesCrossBytes() {
    byte[] bytes = new byte[4];
    int[] codes = {0, 1, 2, 3, 4, 5, 6, 7};
    Packing.pack(codes, 3, MemorySegment.ofArray(bytes), 1);
    assertThat(bytes).containsExactly(0, 0x88, 0xc6, 0xfa);
    assertThat(Packing.unpack(MemorySegment.ofArray(bytes), 1, 3, 8)).isEqualTo(codes);
  }
}
