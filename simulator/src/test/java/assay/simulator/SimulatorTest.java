package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.KernelFaultException;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The device's interface: buffers, launches, schedules and threads. */
class SimulatorTest {
  /** Long enough in all for more threads to start. */
  private static final String BUSY =
      """
      mov.u32 %r1, 0; mov.u32 %r0, %b;
      LOOP: mad.lo.u32 %r0, %r0, 31, %r1; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 100; @%p0 bra LOOP;
      mad.wide.u32 %d0, %b, 4, %out; mad.wide.u32 %d1, %b, 4, %work; setp.gt.u32 %p1, %b, 900;
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          st.global.u32 [%d0], %r0;                                                   # 0
          mad.wide.u32 %d2, %b, 1, %out; st.global.u8 [%d2], %r0;                     # 0
          ld.global.u32 %r2, [%d1]; add.u32 %r2, %r2, %r0; @%p1 st.global.u32 [%d1], %r2; # 0
          @%p1 atom.global.exch.b32 %r0, [%work], %r0; st.global.u32 [%d0], %r0;      # 0
          cvt.rn.f32.u32 %r2, %r0; @%p1 red.global.add.f32 [%work], %r2;              # 0
          @%p1 st.global.u32 [%out], 5;                                               # 0
          @%p1 st.global.u32 [%out], %r0;                                             # 1
          ld.global.u32 %r2, [%work]; setp.eq.u32 %p2, %b, 950; @%p2 st.global.u32 [%work], 1; # 1
          st.global.u32 [%d0+400], %r0; @%p1 st.global.u32 [%d1], %r9;                # 2
          """)
  void nothingDependsOnTheThreadCount(String ending, int findings) {
    var outcomes = new HashSet<List<Object>>();
    for (int threads : new int[] {1, 2, 7}) {
      var rig = new Rig(threads);
      RunReport report = rig.run(BUSY + ending, 1000, 1);
      assertThat(report.findings()).hasSize(findings);
      outcomes.add(
          List.of(
              report,
              Arrays.toString(Rig.ints(rig.out, Rig.INTS)),
              Arrays.toString(Rig.ints(rig.work, Rig.INTS))));
    }
    assertThat(outcomes).hasSize(1);
  }

  @Test
  void aLaunchThatStartsOverLeavesNoTraceOfItsFirstAttempt() {
    var rig = new Rig();
    String body =
        "red.global.add.u32 [%work], 1; ld.global.u32 %r0, [%in]; add.u32 %r0, %r0, 1; st.global.u32 [%in], %r0;";
    RunReport report = rig.run(body, 1, 1);
    assertThat(report.counters()).allMatch(counters -> counters.executions() == 1);
    assertThat(Rig.ints(rig.work, 1)).containsExactly(1);
    assertThat(Rig.ints(rig.in, 1)).containsExactly(2);
  }

  @Test
  void aReadIsRememberedThroughManyLaterOnes() {
    String body =
        """
        setp.eq.u32 %p0, %t, 0; setp.eq.u32 %p1, %t, 32; setp.eq.u32 %p2, %t, 33;
        @%p0 ld.shared.u32 %r0, [s];
        mov.u32 %r1, 0;
        LOOP: @%p1 ld.shared.u32 %r0, [s]; @%p2 ld.shared.u32 %r0, [s];
        add.u32 %r1, %r1, 1; setp.lt.u32 %p3, %r1, 500; @%p3 bra LOOP;
        bar.warp.sync -1; @%p1 st.shared.u32 [s], 1;
        """;
    assertThat(new Rig().run(body, 1, 64).findings())
        .singleElement()
        .asString()
        .contains("two warps", "thread (0, 0, 0)");
  }

  @Test
  void aLongScanWithStrongLoadsIsNotTakenForWaiting() {
    var rig = new Rig();
    Kernel kernel =
        rig.kernel(
            """
        mov.u32 %r1, 0;
        LOOP: mad.wide.u32 %d0, %r1, 4, %in; ld.relaxed.gpu.u32 %r0, [%d0];
        mov.u32 %r2, 0; INNER: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 20; @%p1 bra INNER;
        add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r0, 1024; @%p0 bra LOOP;
        """);
    RunOptions options = RunOptions.DEFAULT.withStepBudget(100_000);
    assertThat(rig.device.run(kernel, rig.launch(8, 1, 0), options).findings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"-1, 0", "1, 1"})
  void aWarpBarrierOrdersALaneThatExitedOnlyIfItIsAMember(int members, int findings) {
    String body =
        """
        setp.eq.u32 %p0, %t, 0; @!%p0 st.shared.u32 [s], 1; @!%p0 exit;
        bar.warp.sync MEMBERS; ld.shared.u32 %r0, [s];
        """;
    assertThat(new Rig().run(body.replace("MEMBERS", Integer.toString(members)), 1, 2).findings())
        .hasSize(findings);
  }

  @ParameterizedTest
  @ValueSource(strings = {"st.global.u32 [%work], 0;", "red.cta.global.add.u32 [%work], 1;"})
  void aRaceIsFoundBehindManyAtomics(String odd) {
    // The racing access comes first or last, and the last block's own atomics lie in between.
    for (int block : new int[] {0, 299}) {
      String body =
          "setp.eq.u32 %p0, %b, " + block + "; red.global.add.u32 [%work], 1; @%p0 " + odd;
      assertThat(new Rig().run(body, 300, 1).findings())
          .extracting(Finding::kind)
          .containsExactly(Finding.Kind.GLOBAL_RACE);
    }
  }

  @Test
  void blocksRunInTheChosenOrder() {
    assertThat(order(RunOptions.DEFAULT)).isEqualTo(IntStream.range(0, 50).toArray());
    assertThat(order(RunOptions.DEFAULT.withOrder(RunOptions.Order.REVERSE, 0))).startsWith(49, 48);
    assertThat(order(RunOptions.DEFAULT.withBlocks(List.of(41L, 7L)))).containsExactly(41, 7);
    int[] shuffled = order(RunOptions.DEFAULT.withOrder(RunOptions.Order.SHUFFLED, 1));
    assertThat(shuffled)
        .containsExactlyInAnyOrder(order(RunOptions.DEFAULT))
        .isEqualTo(order(RunOptions.DEFAULT.withOrder(RunOptions.Order.SHUFFLED, 1)))
        .isNotEqualTo(order(RunOptions.DEFAULT.withOrder(RunOptions.Order.SHUFFLED, 2)));
    assertThatThrownBy(() -> order(RunOptions.DEFAULT.withBlocks(List.of(50L))))
        .isInstanceOf(BadInputException.class);
  }

  private static int[] order(RunOptions options) {
    var rig = new Rig();
    Kernel kernel =
        rig.kernel(
            "atom.global.add.u32 %r0, [%work], 1; mad.wide.u32 %d0, %r0, 4, %out; st.global.u32 [%d0], %b;");
    return Rig.ints(rig.out, (int) rig.device.run(kernel, rig.launch(50, 1, 0), options).blocks());
  }

  @Test
  void hugeBuffersCostOnlyWhereTouched() {
    var rig = new Rig();
    DeviceBuffer huge = rig.device.allocate("huge", 1L << 37);
    huge.fill((byte) 1);
    Kernel kernel =
        rig.kernel(
            "mad.wide.u32 %d0, %b, 64, %in; ld.global.u32 %r0, [%d0]; st.global.u32 [%d0+4], 7; st.global.u32 [%out], %r0;");
    var arguments = new ArrayList<>(rig.arguments(0));
    arguments.set(1, Argument.pointer(huge));
    long last = Integer.MAX_VALUE - 1;
    var launch = new Launch(Dim3.of(last + 1), Dim3.of(1), 0, arguments);
    rig.device.run(kernel, launch, RunOptions.DEFAULT.withBlocks(List.of(last))).throwIfFaulty();
    int[] around = new int[3];
    huge.read(last * 64, MemorySegment.ofArray(around));
    assertThat(around).containsExactly(0x01010101, 7, 0x01010101);
    assertThat(Rig.ints(rig.out, 1)).containsExactly(0x01010101);
  }

  @Test
  void copiesAndUnwrittenBytesAreExactAcrossPages() {
    var device = new Simulator(1);
    DeviceBuffer buffer = device.allocate("b", 20_003);
    byte[] bytes = new byte[9001];
    new Random(1).nextBytes(bytes);
    buffer.write(4093, MemorySegment.ofArray(bytes));
    byte[] back = new byte[bytes.length];
    buffer.read(4093, MemorySegment.ofArray(back));
    assertThat(back).isEqualTo(bytes);
    var expected = new BitSet();
    expected.set(0, 4090);
    expected.set(4090 + bytes.length, 20_000);
    assertThat(device.unwritten(buffer, 3, 20_000)).isEqualTo(expected);
    assertThatThrownBy(() -> buffer.write(20_000, MemorySegment.ofArray(new int[1])))
        .isInstanceOf(IndexOutOfBoundsException.class);
  }

  @Test
  void boundsHoldToTheByte() {
    var rig = new Rig();
    DeviceBuffer odd = rig.device.allocate("odd", 7);
    var arguments = new ArrayList<>(rig.arguments(0));
    arguments.set(0, Argument.pointer(odd));
    var launch = new Launch(Dim3.of(1), Dim3.of(1), 0, arguments);
    rig.device.launch(rig.kernel("st.global.u8 [%out+6], 1; st.global.u16 [%out], 1;"), launch);
    assertThat(rig.device.unwritten(odd, 0, 7).stream()).containsExactly(2, 3, 4, 5);
    assertThatThrownBy(() -> rig.device.launch(rig.kernel("ld.global.u32 %r0, [%out+4];"), launch))
        .isInstanceOf(KernelFaultException.class)
        .hasMessage(
            """
            out-of-bounds: 4 bytes are read at offset 4 of 'odd', which has 7 bytes
              read by block (0, 0, 0) thread (0, 0, 0) at test.ptx:10""");
    odd.close();
    assertThatThrownBy(() -> rig.device.launch(rig.kernel("ld.global.u8 %r0, [%out];"), launch))
        .hasMessageContaining("near no live buffer");
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1, 1024, 1, 0, true",
    "0, 1, 32, 1, 0, false",
    "1, 65536, 32, 1, 0, false",
    "2147483648, 1, 32, 1, 0, false",
    "1, 1, 1025, 1, 0, false",
    "1, 1, 32, 33, 0, false",
    "1, 1, 1, 65, 0, false",
    "1, 1, 32, 1, 224256, true",
    "1, 1, 32, 1, 224257, false",
    "1, 1, 32, 1, -1, false"
  })
  void launchesBeyondTheLimitsAreRefused(
      long gridX, long gridY, long blockX, long blockZ, long shared, boolean accepted) {
    var rig = new Rig();
    var launch =
        new Launch(
            new Dim3(gridX, gridY, 1), new Dim3(blockX, 1, blockZ), shared, rig.arguments(0));
    assertThat(rig.device.run(rig.kernel("mov.u32 %r0, s;"), launch, RunOptions.DEFAULT).findings())
        .extracting(Finding::kind)
        .isEqualTo(accepted ? List.of() : List.of(Finding.Kind.INVALID_LAUNCH));
  }

  @ParameterizedTest
  @CsvSource({
    ".reqntid 64, 64, 0",
    ".reqntid 64, 32, 1",
    ".maxntid 64, 32, 0",
    ".maxntid 64, 65, 1"
  })
  void theKernelsOwnLimitsHold(String directive, int threads, int findings) {
    var rig = new Rig();
    Kernel kernel =
        rig.device
            .load("k.ptx", Rig.module("", "").replace("p3) {", "p3) " + directive + " {"))
            .kernel("k");
    assertThat(rig.device.run(kernel, rig.launch(1, threads, 0), RunOptions.DEFAULT).findings())
        .hasSize(findings);
  }

  @ParameterizedTest
  @CsvSource({"sm_90, 49152, 0", "sm_90, 49153, 1", "sm_90a, 232320, 0", "sm_90a, 232449, 1"})
  void theTargetLimitsStaticSharedMemory(String target, int bytes, int findings) {
    var rig = new Rig();
    String body = ".shared .b8 tile[%d]; st.shared.u8 [tile+%d], 1;".formatted(bytes, bytes - 1);
    Kernel kernel =
        rig.device.load("k.ptx", Rig.module("", body).replace("sm_90", target)).kernel("k");

    assertThat(rig.device.run(kernel, rig.launch(1, 1, 0), RunOptions.DEFAULT).findings())
        .hasSize(findings)
        .allMatch(finding -> finding.message().contains("declares " + bytes + " bytes"));
  }

  @Test
  void argumentsMustFitTheParameters() {
    var rig = new Rig();
    var arguments = new ArrayList<>(rig.arguments(0));
    arguments.set(3, Argument.int64(0));
    assertThatThrownBy(
            () ->
                rig.device.launch(rig.kernel(""), new Launch(Dim3.of(1), Dim3.of(1), 0, arguments)))
        .isInstanceOf(BadInputException.class)
        .hasMessage("argument 4 of k has 8 bytes, but its parameter has 4");
    assertThatThrownBy(() -> rig.device.load("k.ptx", Rig.module("", "")).kernel("other"))
        .isInstanceOf(BadInputException.class)
        .hasMessage("k.ptx has no entry 'other'; it has k");
  }
}
