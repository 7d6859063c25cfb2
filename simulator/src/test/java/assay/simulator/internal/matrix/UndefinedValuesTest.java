package assay.simulator.internal.matrix;

import static org.assertj.core.api.Assertions.assertThat;

import assay.simulator.internal.gpu.Architecture;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The results that a form calls undefined are those that an undefined source can change. */
class UndefinedValuesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16",
        "mma.sync.aligned.m8n8k4.col.row.f32.f16.f16.f16",
        "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32",
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64",
        "wmma.mma.sync.aligned.row.col.m8n32k16.f32.f16",
        "wmma.mma.sync.aligned.row.row.m32n8k16.f32.bf16.bf16.f32",
        "movmatrix.sync.aligned.m8n8.trans.b16"
      })
  void marksExactlyTheHalvesThatChange(String opcode) {
    var form = (MatrixForm.Compute) MatrixForms.find(opcode, Architecture.H100.tensorCores());
    int words = 32 * form.sourceRegisters().stream().mapToInt(Integer::intValue).sum();
    long[] ordinary = new long[words];
    Arrays.fill(ordinary, 0x3c01_3c01_3c01_3c01L);
    long[] before = new long[32 * form.resultRegisters()];
    form.execute(ordinary, before);
    // All ones in the top half of a register is NaN in every float type.
    long topHalf = 0xffffL << (form.registerBits() - 16);
    boolean packed = opcode.endsWith("f16.f16.f16.f16") || opcode.endsWith("b16");
    for (int word = 0; word < words; word++) {
      long[] poisoned = ordinary.clone();
      poisoned[word] |= topHalf;
      long[] after = new long[before.length];
      form.execute(poisoned, after);
      long[] undefined = new long[words];
      undefined[word] = topHalf;
      long[] marked = new long[before.length];
      form.propagateUndefined(undefined, marked);
      long[] changed = new long[before.length];
      Arrays.setAll(
          changed, i -> elements(before[i] ^ after[i], packed ? 16 : form.registerBits()));
      assertThat(marked).as("word %d", word).isEqualTo(changed);
    }
  }

  /** Sets all the bits of each element that has any. */
  private static long elements(long bits, int width) {
    long result = 0;
    for (int shift = 0; shift < Long.SIZE; shift += width) {
      long element = -1L >>> -width << shift;
      result |= (bits & element) == 0 ? 0 : element;
    }
    return result;
  }
}
