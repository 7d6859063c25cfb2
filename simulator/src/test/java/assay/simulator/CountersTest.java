package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.CodeLine;
import assay.reference.device.Counters;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Counters against figures worked out by hand. */
class CountersTest {
  @ParameterizedTest
  @CsvSource({
    "u32, 4, 0, 4, 128",
    "u32, 4, 4, 5, 128",
    "u32, 0, 0, 1, 4",
    "u32, 8, 0, 8, 128",
    "u32, 128, 0, 32, 128",
    "u16, 2, 0, 2, 64",
    "u8, 3, 0, 3, 32"
  })
  void sectorsAgainstBytesUsed(String type, int stride, int offset, long sectors, long used) {
    String body =
        "mad.wide.u32 %%d0, %%t, %d, %%in; ld.global.%s %%r0, [%%d0+%d];"
            .formatted(stride, type, offset);
    Counters load = new Rig().run(body, 1, 32).counters().getLast();
    assertThat(List.of(load.sectors(), load.bytesUsed())).containsExactly(sectors, used);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      value = {
        "u32 %r0 # 4 # 1 # 0",
        "u32 %r0 # 0 # 1 # 0",
        "u32 %r0 # 8 # 2 # 1",
        "u32 %r0 # 128 # 32 # 31",
        "u32 %r0 # 132 # 1 # 0",
        "u16 %r0 # 2 # 1 # 0",
        "u64 %d0 # 8 # 2 # 0",
        "v2.u64 {%d0, %d1} # 16 # 4 # 0",
        "v2.u64 {%d0, %d1} # 64 # 16 # 12"
      })
  void bankConflicts(String load, int stride, long passes, long conflicts) {
    String body =
        "mov.u32 %%r1, s; mad.lo.u32 %%r1, %%t, %d, %%r1; ld.shared.%s, [%%r1];"
            .formatted(stride, load);
    Counters counters = new Rig().run(body, 1, 32).counters().getLast();
    assertThat(List.of(counters.sharedPasses(), counters.bankConflicts()))
        .containsExactly(passes, conflicts);
  }

  @ParameterizedTest
  @CsvSource({
    "shr.u32, 2, 1, 32",
    "shl.b32, 4, 32, 128",
    "xor.b32, 21, 4, 128",
    "and.b32, 9, 2, 16"
  })
  void sectorsOfIrregularAddresses(String operation, int operand, long sectors, long used) {
    String index = operation + " %r1, %t, " + operand + ";";
    Counters load =
        new Rig()
            .run(index + "mad.wide.u32 %d0, %r1, 4, %in; ld.global.u32 %r0, [%d0];", 1, 32)
            .counters()
            .getLast();
    assertThat(List.of(load.sectors(), load.bytesUsed())).containsExactly(sectors, used);
  }

  @Test
  void branchesAndCoverage() {
    var rig = new Rig();
    Kernel kernel =
        rig.kernel(
            """
            setp.lt.u32 %p0, %t, 40;
            @%p0 bra END;
            ret;
            add.f32 %r0, %r1, %r2;
            END: @!%p0 st.global.u32 [%mine+4096], 777;
            """);
    RunReport report = rig.device.run(kernel, rig.launch(2, 96, 0), RunOptions.DEFAULT);
    KernelInfo info = rig.device.describe(kernel);
    int branch = info.instructions().size() - 4;
    assertThat(info.instructions().get(branch))
        .isEqualTo(
            new KernelInfo.Instruction(
                new CodeLine("test.ptx", 11, "", 0),
                "bra",
                KernelInfo.Category.CONTROL,
                true,
                false));
    assertThat(report.counters().subList(branch, branch + 4))
        .containsExactly(
            new Counters(6, 80, 112, 2, 0, 0, 0, 0),
            new Counters(4, 112, 0, 0, 0, 0, 0, 0),
            Counters.ZERO,
            new Counters(4, 0, 80, 0, 0, 0, 0, 0));
    assertThat(info.constants()).containsExactly(4L, 40L, 777L, 4096L);
    assertThat(info.parameterBytes()).containsExactly(8, 8, 8, 4);
  }
}
