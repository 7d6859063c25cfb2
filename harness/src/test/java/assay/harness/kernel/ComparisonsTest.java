package assay.harness.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.formula.Formula;
import assay.harness.Sizes;
import assay.harness.spec.Parameter;
import assay.ptx.ModuleSyntax;
import assay.ptx.reading.Entries;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonsTest {
  /**
   * What nvcc makes of {@code K % 96 == 32} and {@code M * K > 6000}, beside two that need a
   * launch.
   */
  private static final String PTX =
      """
      .version 8.0 .target sm_80 .address_size 64
      .visible .entry gemv(.param .u64 gemv_param_0, .param .u32 gemv_param_1, .param .u32 gemv_param_2)
      {
        .reg .b32 %r<9>; .reg .b64 %rd<3>; .reg .pred %p<5>;
        ld.param.u64 %rd1, [gemv_param_0];
        ld.param.u32 %r1, [gemv_param_1];
        ld.param.u32 %r2, [gemv_param_2];
        mul.hi.s32 %r3, %r2, 715827883;
        shr.s32 %r4, %r3, 4;
        mul.lo.s32 %r5, %r4, 96;
        sub.s32 %r6, %r2, %r5;
        setp.eq.s32 %p1, %r6, 32;
        mul.wide.s32 %rd2, %r1, %r2;
        setp.gt.s64 %p2, %rd2, 6000;
        mov.u32 %r7, %tid.x;
        setp.lt.s32 %p3, %r7, %r2;
        mov.u32 %r8, 0;
      $L__BB0_1:
        add.s32 %r8, %r8, 1;
        setp.lt.s32 %p4, %r8, %r2;
      }
      """;

  @Test
  void theHostsComparisonsAreFoundInItsExpressions() {
    assertThat(
            Formula.parse("(K + 1) / 2 <= 8 << 2 && !(N % 3 == 1) ? min(M * N, 9) : 1")
                .differences())
        .map(difference -> difference.toString().replace(" ", ""))
        .containsExactly("(8<<2)-((K+1)/2)", "(1)-(N%3)", "(M*N)-(9)");
  }

  @ParameterizedTest
  @CsvSource({"1, 992, 0, -1", "6, 1000, 1, 0", "7, 961, -1, 1"})
  void comparisonsOfArgumentsAreWorkedOut(int m, int k, int remainder, int product) {
    List<Parameter> arguments = Stream.of("x", "i32:M", "i32:K").map(Parameter::parse).toList();
    assertThat(
            new LaunchComparisons(
                    Entries.find(ModuleSyntax.parse("gemv.ptx", PTX), "gemv").orElseThrow(),
                    arguments,
                    List.of(),
                    List.of())
                .signs(Map.of()))
        .map(sign -> sign.applyAsInt(Sizes.of(m, k, 1)))
        .containsExactly(remainder, product);
  }
}
