package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import assay.reference.device.Argument;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Parts of PTX that compilers seldom write. */
class LanguageTest {
  private static final String STORE = "st.global.u32 [%mine], %r0;";

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          mov.u32 %r0, 010 + 0b11 * 0x10U - (1 << 2);                                  # 52
          mov.s32 %r0, -WARP_SZ / 4 + ~0 + !0;                                         # -8
          mov.f32 %r0, -1.5e0;                                                         # -1077936128
          mov.f32 %r0, 0d3ff0000000000000;                                             # 1065353216
          mov.u32 %r0, 1; { .reg .b32 %r0; mov.u32 %r0, 2; }                           # 1
          mov.u32 %r0, 0; { bra L; trap; L: } { bra L; trap; L: add.u32 %r0, %r0, 3; } # 3
          .reg .v2 .b32 v; ld.global.v2.b32 v, [%in+8]; sub.u32 %r0, v.y, v.x;         # 1
          mov.b64 %d0, 0x1122334455667788; mov.b64 {_, %h0, _, _}, %d0; cvt.u32.u16 %r0, %h0; # 21862
          add.u64 %d0, %in, 16; ld.global.u32 %r0, [%d0+-4];                           # 4
          st.shared.u8 [s+1], 0x80; ld.shared.s8 %r0, s[1];                            # -128
          st.u32 [s+4], 6; cvta.shared.u64 %d0, s; ld.u32 %r0, [%d0+4];                # 6
          mov.u32 %r1, s; st.shared.u32 [%r1], 8; sub.u32 %r1, %r1, 0x7f000000; ld.shared.u32 %r0, [%r1+0x7f000000]; # 8
          mov.u32 %r0, 7; mov.u32 %r1, 9; mov.v2.u32 {%r1, %r0}, {%r0, %r1};           # 9
          mov.u64 %d0, p3; ld.param.u32 %r0, [%d0];                                    # 0
          setp.lt.u32 %p0|%p1, %t, 0; setp.eq.and.u32 %p2, %t, 0, !%p0; selp.u32 %r0, 4, 5, %p2; # 4
          """)
  void oneThreadComputes(String code, int expected) {
    assertThat(new Rig().outputs("", code + STORE, 1)).containsExactly(expected);
  }

  /** The answers are those of ptxas. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          -8 >> 60                 # -1
          -8U >> 60                # 15
          ~0 >> 60                 # 15
          0xffffffffffffffff >> 60 # 15
          (.u64)-8 >> 60           # 15
          (.s64)-8U >> 60          # -1
          (-8 >> 1U) < 0           # 1
          -8 / 2 < 0               # 1
          -8 / 2U < 0              # 0
          -1 < 1U                  # 0
          (-1 & -1) < 0            # 1
          (-1 & -1U) < 0           # 0
          -7 % 4                   # 1
          (7 % 4) - 4 < 0          # 0
          (1U < 2) - 2 < 0         # 1
          (1 ? -1 : 1U) < 0        # 1
          """)
  void constantExpressionsKeepTrackOfSigns(String expression, int expected) {
    oneThreadComputes("mov.u32 %r0, 0 + (" + expression + ");", expected);
  }

  @Test
  void initializersFillVariables() {
    String variables =
        """
        .const .s16 grid[2][3] = {{1, -2}, {4}};
        .global .u32 words[] = {7, 8, 9};
        .global .u64 pointers[2] = {generic(words) + 4, generic(grid)};
        .global .u8 second = 0xff00(words + 0x300);
        """;
    String body =
        """
        ld.global.v2.u64 {%d0, %d1}, [pointers];
        ld.u32 %r0, [%d0]; ld.s16 %r1, [%d1+2]; ld.const.s16 %r2, [grid+4];
        ld.const.s16 %r3, [grid+6]; ld.global.u8 %r4, [second];
        st.global.v4.u32 [%out], {%r0, %r1, %r2, %r3}; st.global.u32 [%out+16], %r4;
        """;
    assertThat(new Rig().outputs(variables, body, 5)).containsExactly(8, -2, 0, 4, 3);
  }

  @Test
  void globalVariablesOutliveALaunch() {
    var rig = new Rig();
    Kernel kernel =
        rig.kernel(".global .u32 calls;\n", "atom.global.add.u32 %r0, [calls], 1;" + STORE);
    rig.device.launch(kernel, rig.launch(1, 1, 0));
    rig.device.launch(kernel, rig.launch(1, 1, 0));
    assertThat(Rig.ints(rig.out, 1)).containsExactly(1);
  }

  @Test
  void lanesRecurseToDifferentDepthsAndMeetAgain() {
    String factorial =
        """
        .func (.reg .u32 result) factorial(.reg .u32 n) {
          .reg .pred done; .reg .u32 less;
          mov.u32 result, 1; setp.lt.u32 done, n, 2; @done ret;
          sub.u32 less, n, 1; call (result), factorial, (less); mul.lo.u32 result, result, n;
        }
        """;
    String body =
        "call (%r1), factorial, (%t); activemask.b32 %r2; mad.lo.u32 %r0, %r2, 1000, %r1;";
    assertThat(new Rig().outputs(factorial, body + STORE, 5))
        .containsExactly(31_001, 31_001, 31_002, 31_006, 31_024);
  }

  @Test
  void endlessRecursionOverflowsTheStack() {
    var rig = new Rig();
    Kernel kernel = rig.kernel(".func again() { call again; }\n", "call again;");
    assertThatThrownBy(() -> rig.device.launch(kernel, rig.launch(1, 1, 0)))
        .isInstanceOf(KernelFaultException.class)
        .hasMessageContaining("stack overflows");
  }

  @Test
  void lanesMeetAfterALoopWhateverTheOrderOfTheText() {
    String body =
        """
        mov.u32 %r1, 0; bra HEAD;
        AFTER: activemask.b32 %r0; st.global.u32 [%mine], %r0; ret;
        HEAD: setp.ge.u32 %p0, %r1, %t; @!%p0 bra BODY; bra AFTER;
        BODY: add.u32 %r1, %r1, 1; bra HEAD;
        """;
    assertThat(new Rig().outputs("", body, 32)).containsOnly(-1);
  }

  @Test
  void anIndexedBranchSplitsTheWarp() {
    String body =
        """
        list: .branchtargets A, B, A;
        brx.idx %t, list;
        A: mov.u32 %r0, 10; bra END;
        B: mov.u32 %r0, 20;
        END:
        """;
    assertThat(new Rig().outputs("", body + STORE, 3)).containsExactly(10, 20, 10);
    assertThat(new Rig().run(body + STORE, 1, 4).findings())
        .extracting(Finding::kind)
        .containsExactly(Finding.Kind.INVALID_OPERAND);
  }

  @Test
  void shufflesInTwoBranchesPairUp() {
    String body =
        """
        setp.eq.u32 %p0, %t, 0; @%p0 bra OTHER;
        shfl.sync.bfly.b32 %r0, 11, 1, 31, 3; bra END;
        OTHER: shfl.sync.bfly.b32 %r0, 22, 1, 31, 3;
        END:
        """;
    assertThat(new Rig().outputs("", body + STORE, 2)).containsExactly(11, 22);
  }

  @Test
  void threadsAreNumberedAlongXFirst() {
    var rig = new Rig();
    Kernel kernel =
        rig.kernel(
            """
            mov.u32 %r1, %tid.y; mov.u32 %r2, %tid.z; mov.u32 %r3, %laneid; mov.u32 %r4, %warpid;
            mad.lo.u32 %r0, %r2, 7, %r1; mad.lo.u32 %r0, %r0, 5, %t;
            mad.lo.u32 %r3, %r4, 32, %r3; mad.wide.u32 %mine, %r3, 4, %out;
            """
                + STORE);
    rig.device.launch(kernel, new Launch(Dim3.of(1), new Dim3(5, 7, 3), 0, rig.arguments(0)));
    assertThat(Rig.ints(rig.out, 105)).isEqualTo(IntStream.range(0, 105).toArray());
  }

  @Test
  void printfFormatsAsCDoes() {
    var device = new Simulator(1);
    Kernel kernel = device.load("messages.ptx", Rig.resource("checks/messages")).kernel("formats");
    RunReport report =
        device.run(kernel, new Launch(Dim3.of(1), Dim3.of(1), 0, List.of()), RunOptions.DEFAULT);
    assertThat(report.findings()).isEmpty();
    assertThat(report.printed())
        .isEqualTo(
            """
              -42|7    |-0003|+1|ff|0XFF|-1099511627776|1|q|text|te|%
            1.500000|2|  -3.142|1.234568e+04|0.0001|1e-05|100000|1E+20|inf|  9
            """);
  }

  @Test
  void aFailedAssertIsAFindingAndKeepsWhatWasPrinted() {
    var device = new Simulator(1);
    Kernel kernel = device.load("messages.ptx", Rig.resource("checks/messages")).kernel("messages");
    RunReport report =
        device.run(
            kernel,
            new Launch(Dim3.of(2), Dim3.of(2), 0, List.of(Argument.int32(1))),
            RunOptions.DEFAULT);
    assertThat(report.printed()).isEqualTo("block 0 thread 0\nblock 0 thread 1\n");
    assertThat(report.findings())
        .singleElement()
        .asString()
        .contains(
            "trap: messages.cu:7: assertion `threadIdx.x < limit` failed", "thread (1, 0, 0)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          add.u32 %r0, %r1;             # takes 3 operands, not 2
          add.u32 %r0, %r16, 1;         # '%r16', which is not declared
          add.u32 %r0, %d0, 1;          # '%d0' is 64 bits wide
          add.f32 %r0, %r1, 1;          # needs a floating-point operand
          @%r0 ret;                     # needs a .pred
          bra nowhere;                  # 'nowhere', which is not declared
          ld.global.u32 %r0, [s];       # which is in .shared space
          ld.global.v2.u32 {%r0}, [%in]; # needs 2 elements
          mov.u32 %r0, 1 / 0;           # divided by zero
          mov.u32 %r0, 0f12;            # needs 8 hex digits
          mov.u32 %r0 1;                # expected ';', found '1'
          .shared .b8 huge[99999999999999]; # is too large
          L: L: ret;                    # declared twice
          """)
  void mistakesAreNamedWithTheirLine(String code, String message) {
    assertThatThrownBy(() -> new Rig().kernel(code))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith("test.ptx:10: ")
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "wgmma.mma_async.sync.aligned.m64n12k16.f32.f16.f16 {%r0}, %d0, %d1, 1, 1, 1, 0, 0;",
        "frobnicate.b32 %r0;",
        "tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%r4}];",
        "cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [s], [%d0, {%t}], [s];",
        "mov.u32 %r0, %pm0;"
      })
  void unsupportedInstructionsCannotBeChecked(String code) {
    assertThatThrownBy(() -> new Rig().run(code, 1, 32))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageStartingWith("test.ptx:10: the simulator does not support");
  }
}
