package assay.simulator.internal.alu;

import static org.assertj.core.api.Assertions.assertThat;

import assay.ptx.Type;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Look-up, and the contract with the engine. The differential suite checks the values. */
class FormsTest {
  @Test
  void modifiersMayComeInAnyOrder() {
    long leastSubnormal = 1;
    assertThat(Forms.find("add.ftz.f32.rp").function().apply(leastSubnormal, 0, 0, 0)).isZero();
    assertThat(Forms.find("add.f32.rp").function().apply(leastSubnormal, 0, 0, 0)).isOne();
  }

  @Test
  void typesKeepTheirOrder() {
    Form widen = Forms.find("cvt.f32.f16");
    assertThat(widen.result()).isEqualTo(Type.F32);
    assertThat(widen.sources()).containsExactly(Type.F16);
    assertThat(Forms.find("cvt.f16.f32")).as("narrowing needs a rounding mode").isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ".",
        "add",
        "add.",
        "add..s32",
        "add.s32.s32",
        "add.rn.rz.f32",
        "add.sat.u32",
        "mul.s32",
        "fma.f32",
        "add|sub.s32",
        "add.[ftz].f32",
        "ad.s32",
        "mov.b32",
        "vadd.u32"
      })
  void malformedOpcodesHaveNoForm(String opcode) {
    assertThat(Forms.find(opcode)).isNull();
  }

  @Test
  void selectorsMustSuitTheInstruction() {
    assertThat(Forms.find("add.s32", List.of("", "b0", ""))).isNull();
    assertThat(Forms.find("vadd.s32.s32.s32", List.of("", "b4", ""))).isNull();
    assertThat(Forms.find("vadd.s32.s32.s32", List.of("", "-", ""))).isNull();
    assertThat(Forms.find("vadd.s32.s32.s32.add", List.of("b1", "", "", ""))).isNull();
    assertThat(Forms.find("vmad.s32.s32.s32", List.of("", "-", "", "-"))).isNull();
    assertThat(Forms.find("vadd4.s32.s32.s32", List.of("b01", "", "", ""))).isNull();
    assertThat(Forms.find("vadd2.s32.s32.s32", List.of("", "h40", "", ""))).isNull();
    assertThat(Forms.find("vadd.s32.s32.s32", List.of("h0", "", "", "")).sources()).hasSize(3);
  }

  @Test
  void everyFormIgnoresBitsOutsideItsSourcesAndSetsNoneOutsideItsResult() {
    Random random = new Random(1);
    Forms.table().values().stream()
        .flatMap(List::stream)
        .flatMap(syntax -> syntax.opcodes().stream())
        .forEach(opcode -> checkWidths(opcode, Forms.find(opcode), random));
  }

  private static void checkWidths(String opcode, Form form, Random random) {
    for (int trial = 0; trial < 16; trial++) {
      long[] noisy = random.longs(4).toArray();
      long[] clean = new long[4];
      int sources = Math.min(form.sources().size(), 4);
      for (int i = 0; i < sources; i++) {
        clean[i] = noisy[i] & form.sources().get(i).mask();
      }
      if (form.readsCarry()) {
        clean[sources] = noisy[sources] & 1;
      }
      long expected = form.function().apply(clean[0], clean[1], clean[2], clean[3]);
      assertThat(form.function().apply(noisy[0], noisy[1], noisy[2], noisy[3]))
          .as(opcode)
          .isEqualTo(expected & form.result().mask());
    }
  }
}
