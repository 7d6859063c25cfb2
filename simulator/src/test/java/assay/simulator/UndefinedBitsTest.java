package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Finding;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Undefined values are followed bit by bit. %r1 has an undefined upper half, and %r15 is unset. */
class UndefinedBitsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          mov.b32 %r0, %r1;                                                  # true
          mov.b32 {%h2, %h3}, %r1; cvt.u32.u16 %r0, %h2;                     # false
          mov.b32 {%h2, %h3}, %r1; cvt.u32.u16 %r0, %h3;                     # true
          and.b32 %r0, %r1, 0xffff;                                          # false
          and.b32 %r0, %r1, 0x1ffff;                                         # true
          or.b32 %r0, %r1, 0xffff0000;                                       # false
          shl.b32 %r0, %r1, 16;                                              # false
          shl.b32 %r0, %r1, 15;                                              # true
          shl.b32 %r0, 1, %r15;                                              # true
          prmt.b32 %r0, %r1, %r15, 0x1010;                                   # false
          prmt.b32 %r0, %r1, %r15, 0x1014;                                   # true
          bfi.b32 %r0, %t, %r1, 16, 16;                                      # false
          bfe.s32 %r0, %r1, 8, 8;                                            # false
          bfe.s32 %r0, %r1, 8, 9;                                            # true
          lop3.b32 %r0, %r1, 0x000f, 0x64006400, 0xea;                       # false
          lop3.b32 %r0, %r1, 0x000f000f, 0x64006400, 0xea;                   # true
          xor.b32 %r0, %r15, %r14;                                           # true
          add.s32 %r2, %r1, 5; and.b32 %r0, %r2, 0xffff;                     # false
          shr.u32 %r2, %r1, 31; add.s32 %r2, %r2, 7; and.b32 %r0, %r2, 8;    # true
          mul.lo.s32 %r0, %r15, %n;                                          # false
          mad.lo.s32 %r0, %n, %n, %r15;                                      # true
          mul.f32 %r0, %r15, 0f00000000;                                     # true
          dp4a.s32.s32 %r0, %r1, 0x0101, 0;                                  # false
          dp4a.s32.s32 %r0, %r1, 0xff010101, 0;                              # true
          add.f16x2 %r2, %r1, %r1; and.b32 %r0, %r2, 0xffff;                 # false
          add.f16x2 %r2, %r1, %r1; shr.u32 %r0, %r2, 16;                     # true
          cvt.rn.f16x2.f32 %r2, %r15, %n; and.b32 %r0, %r2, 0xffff;          # false
          cvt.rn.f16x2.f32 %r2, %n, %r15; and.b32 %r0, %r2, 0xffff;          # true
          setp.eq.u32 %p0, %n, 0; selp.b32 %r0, 1, %r15, %p0;                # false
          setp.eq.u32 %p0, %n, 1; selp.b32 %r0, 1, %r15, %p0;                # true
          setp.eq.u32 %p0, %r15, 0; selp.b32 %r0, 1, 2, %p0;                 # true
          setp.eq.u32 %p0, %n, 1; and.pred %p1, %p0, %p7; selp.b32 %r0, 1, 2, %p1; # false
          mov.b32 %r0, 0; @%p7 mov.b32 %r2, 1;                               # false
          mov.b32 %r0, 0; @%p7 mov.b32 %r0, 1;                               # true
          mov.b32 %r0, 0; @%p7 st.shared.u32 [s], 1;                         # true
          setp.lt.u32 %p0, %t, 31; @%p0 mov.b32 %r0, 1;                      # true
          ld.global.u32 %r2, [%d7]; mov.b32 %r0, 0;                          # true
          add.cc.u32 %r2, %r15, 1; addc.u32 %r0, 0, 0;                       # true
          st.shared.u32 [s], %r1; ld.shared.u16 %r0, [s];                    # false
          st.shared.u32 [s], %r1; ld.shared.s8 %r0, [s+2];                   # true
          ld.shared.s8 %r2, [s]; shr.u32 %r0, %r2, 24;                       # true
          ld.shared.u8 %r2, [s]; shr.u32 %r0, %r2, 24;                       # false
          st.global.u16 [%mine], %r1; mov.b32 %r0, 0;                        # false
          setp.eq.u32 %p0, %t, 3; @%p0 mov.b32 %r2, 1; shfl.sync.idx.b32 %r0, %r2, 3, 31, -1; # false
          setp.eq.u32 %p0, %t, 3; @%p0 mov.b32 %r2, 1; shfl.sync.idx.b32 %r0, %r2, 4, 31, -1; # true
          setp.eq.u32 %p0, %t, 3; @%p0 mov.pred %p1, 1; vote.sync.any.pred %p2, %p1, -1; selp.b32 %r0, 1, 2, %p2; # false
          setp.eq.u32 %p0, %t, 3; @%p0 mov.pred %p1, 1; vote.sync.all.pred %p2, %p1, -1; selp.b32 %r0, 1, 2, %p2; # true
          redux.sync.max.u32 %r0, %r1, -1;                                   # true
          """)
  void onlyAUseOfUndefinedBitsIsReported(String code, boolean reported) {
    String body =
        "mov.b16 %h0, 0x1234; mov.b32 %r1, {%h0, %h7};" + code + "st.global.u32 [%mine], %r0;";
    List<Finding> findings = new Rig().run(body, 1, 32).findings();
    assertThat(findings).allMatch(finding -> finding.kind() == Finding.Kind.UNDEFINED_VALUE);
    assertThat(!findings.isEmpty()).isEqualTo(reported);
  }

  @Test
  void aRegisterIsNamed() {
    assertThat(new Rig().run("st.global.u32 [%mine], %r9;", 1, 1).findings())
        .singleElement()
        .asString()
        .contains("offset 0 of 'out'", "register %r9, which nothing wrote", "test.ptx:10");
  }

  @Test
  void nothingIsLeftOverFromTheBlockBefore() {
    String body =
        """
        .local .b32 mine;
        setp.eq.u32 %p0, %b, 0;
        @%p0 st.shared.u32 [s], 1; @%p0 st.local.u32 [mine], 1; @%p0 mov.b32 %r2, 1;
        ld.shared.u32 %r0, [s]; ld.local.u32 %r1, [mine];
        mad.wide.u32 %d0, %b, 12, %out;
        st.global.u32 [%d0], %r0;
        st.global.u32 [%d0+4], %r1;
        st.global.u32 [%d0+8], %r2;
        """;
    assertThat(new Rig().run(body, 2, 1).findings())
        .hasSize(3)
        .allMatch(finding -> finding.sites().getFirst().block().x() == 1);
  }
}
