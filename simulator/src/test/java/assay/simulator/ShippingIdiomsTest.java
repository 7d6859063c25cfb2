package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.device.Argument;
import assay.reference.device.CodeLine;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Hosting;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.reference.device.Touched;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What shipping kernels do and GPUs run as meant, beside the faults that look like it. */
class ShippingIdiomsTest {
  private static final String COPY = "ld.global.u32 %r0, [%in]; st.global.u32 [%out], %r0;";

  private final Rig rig = new Rig();

  @Test
  void undefinedBitsStayInScratchAndCountAtAnOutput() {
    DeviceBuffer scratch = rig.device.allocateScratch("scratch", 4);
    Kernel half =
        rig.kernel("ld.shared.u32 %r0, [s]; and.b32 %r0, %r0, 0xff00; st.global.u32 [%out], %r0;");
    assertThat(run(half, scratch, rig.in).findings()).isEmpty();
    assertThat(rig.device.unwritten(scratch, 0, 4).stream()).containsExactly(1);
    assertThat(run(rig.kernel(COPY.replace("u32", "u8")), rig.out, scratch).findings()).isEmpty();
    assertThat(run(rig.kernel(COPY), rig.out, scratch).findings())
        .singleElement()
        .asString()
        .contains(
            "undefined-value",
            "stored at offset 0 of 'out'",
            "'s' which nothing wrote; k got it at test.ptx:10");
  }

  @Test
  void warpsMayMeetAtDifferentBarriersButMustPassAsMany() {
    String apart =
        "setp.lt.u32 %p0, %t, 32; @%p0 bra first; bar.sync 0; bra end; first: bar.sync 0; end: ";
    RunReport balanced = rig.run(apart + "bar.sync 0;", 2, 64);
    assertThat(balanced.findings()).isEmpty();
    assertThat(balanced.remarks())
        .extracting(Finding::kind)
        .containsExactly(Finding.Kind.BARRIER_DIVERGENCE);
    assertThat(rig.run(apart + "@%p0 bar.sync 0;", 1, 64).findings())
        .singleElement()
        .asString()
        .contains("barrier-divergence", "left over");
  }

  @ParameterizedTest
  @CsvSource({"REVERSE, -1, 0", "SHUFFLED, -1, 0", "SHUFFLED, 1, 1"})
  void blocksMayWaitForThoseWithLowerNumbers(RunOptions.Order order, int step, int findings) {
    int blocks = 300;
    String chain =
        """
        add.s32 %r0, %b, STEP; setp.ge.u32 %p0, %r0, %n; mad.wide.u32 %d0, %r0, 4, %work; @%p0 bra go;
        spin: ld.acquire.gpu.u32 %r1, [%d0]; setp.eq.u32 %p1, %r1, 0; @%p1 bra spin;
        go: mad.wide.u32 %d1, %b, 4, %work; st.release.gpu.u32 [%d1], 1;"""
            .replace("STEP", String.valueOf(step));
    // So much shared memory leaves room for one block on each multiprocessor.
    var launch = new Launch(Dim3.of(blocks), Dim3.of(1), 200_000, rig.arguments(blocks));
    assertThat(
            rig.device
                .run(rig.kernel(chain), launch, RunOptions.DEFAULT.withOrder(order, 1))
                .findings())
        .hasSize(findings);
  }

  @Test
  void hostedModuleParsesOnlyWhatIsLaunched() {
    String before =
        """
        .entry broken() { /* } */ .pragma "}"; not an instruction; // }
        }
        .func (.reg .b32 r) seven() { mov.b32 r, 7; ret; }
        """;
    String ptx = Rig.module(before, "call (%r0), seven; st.global.u32 [%mine], %r0;");
    Hosting.Image image = rig.device.hosting().load("test.ptx", ptx);
    RunReport report =
        rig.device
            .hosting()
            .run(image.kernel("k"), rig.launch(1, 2, 0), RunOptions.DEFAULT, false, List.of());
    assertThat(Rig.ints(rig.out, 2)).containsExactly(7, 7);
    assertThat(report.touched())
        .containsExactly(
            new Touched(
                Touched.Way.WEAK_WRITE, rig.out.address(), 8, new CodeLine("test.ptx", 13, "", 0)));
    assertThatThrownBy(() -> image.kernel("broken")).hasMessageStartingWith("test.ptx:4:");
  }

  private RunReport run(Kernel kernel, DeviceBuffer out, DeviceBuffer in) {
    List<Argument> arguments =
        List.of(Argument.pointer(out), Argument.pointer(in), Argument.int64(0), Argument.int32(0));
    return rig.device.run(
        kernel, new Launch(Dim3.of(1), Dim3.of(1), 0, arguments), RunOptions.DEFAULT);
  }
}
