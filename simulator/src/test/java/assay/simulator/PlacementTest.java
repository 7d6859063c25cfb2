package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Finding;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where warps, blocks and variables lie, and when lanes join: all of it a GPU's own choice. */
class PlacementTest {
  private static final String PART =
      "setp.lt.u32 %p0, %t, 5; @%p0 bra JOIN; add.u32 %r1, %t, 1; JOIN:";
  private static final String MASK = "activemask.b32 %r0; st.global.u32 [%mine], %r0;";

  @ParameterizedTest
  @EnumSource(RunOptions.Order.class)
  void warpsThatRunTogetherHaveSlotsOfTheirOwn(RunOptions.Order order) {
    String body =
        """
        mov.u32 %r0, %smid; mov.u32 %r1, %warpid; mad.lo.u32 %r0, %r0, 64, %r1;
        shr.u32 %r2, %t, 5; mad.lo.u32 %r2, %b, 4, %r2; mad.wide.u32 %d0, %r2, 4, %out;
        st.global.u32 [%d0], %r0;
        """;
    int[] slots = outputs(body, 256, 128, order, 1024);
    assertThat(slots).doesNotHaveDuplicates();
    assertThat(Arrays.stream(slots))
        .allMatch(slot -> slot < 132 * 64)
        .anyMatch(slot -> slot % 64 >= 4);
  }

  @Test
  void blocksMayShareAMultiprocessorWhileOthersAreIdle() {
    String body = "mov.u32 %r0, %smid; mad.wide.u32 %d0, %b, 4, %out; st.global.u32 [%d0], %r0;";
    assertThat(outputs(body, 2, 1, RunOptions.Order.REVERSE, 2)).containsExactly(131, 131);
  }

  @ParameterizedTest
  @EnumSource(names = {"REVERSE", "SHUFFLED"})
  void lanesJoinOnlyWhereTheyMust(RunOptions.Order order) {
    assertThat(outputs(PART + MASK, 1, 32, order, 32)).startsWith(31).endsWith(~31);
    assertThat(outputs(MASK, 1, 32, order, 32)).containsOnly(-1);
    for (String join :
        List.of("bar.warp.sync -1;", "bar.sync 0;", "vote.sync.any.pred %p1, %p0, -1;")) {
      assertThat(outputs(PART + join + MASK, 1, 32, order, 32)).containsOnly(-1);
    }
  }

  @Test
  void aKernelThatTakesAnyMaskIsSound() {
    String count =
        """
        activemask.b32 %r0; redux.sync.add.u32 %r1, 1, %r0; elect.sync _|%p1, %r0;
        @%p1 red.global.add.u32 [%work], %r1; bar.sync 0;
        ld.global.u32 %r1, [%work]; st.global.u32 [%mine], %r1;
        """;
    assertThat(outputs(PART + count, 1, 32, RunOptions.Order.REVERSE, 32)).containsOnly(32);
  }

  @ParameterizedTest
  @ValueSource(ints = {1 << 19, -1 << 19, 1 << 20, -1 << 20, 3 << 19, 1 << 24, 1 << 27})
  void aFarIndexLandsInNoOtherVariable(int distance) {
    String far = "mov.u32 %r0, b; add.u32 %r0, %r0, " + distance + ";";
    String all = "mov.u32 %r1, a; mov.u32 %r1, b; mov.u32 %r1, c; mov.u32 %r1, d;";
    assertThat(kinds(".shared .b32 a, b, c, d;", all + far + "st.shared.u32 [%r0], 1;"))
        .containsExactly(Finding.Kind.OUT_OF_BOUNDS);
    assertThat(kinds(".const .b32 a, b, c, d;", all + far + "ld.const.u32 %r2, [%r0];"))
        .containsExactly(Finding.Kind.OUT_OF_BOUNDS);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shared", "const"})
  void aModulesVariablesArePacked(String space) {
    String variables = ".@ .b32 first; .@ .align ALIGN .b32 second[4];".replace("@", space);
    String body = "mov.u32 %r0, first; ld." + space + ".v4.u32 {%r0, %r1, %r2, %r3}, [second];";
    assertThat(kinds(variables.replace("ALIGN", "4"), body))
        .containsExactly(Finding.Kind.MISALIGNED);
    assertThat(kinds(variables.replace("ALIGN", "16"), body)).isEmpty();
  }

  @Test
  void aPackedConstantKeepsItsValues() {
    String table = ".const .b8 first[3]; .const .b32 second[3] = {5, 6, 7};";
    String body =
        "ld.const.v2.u32 {%r0, %r1}, [second+4]; mad.lo.u32 %r0, %r0, 10, %r1; st.global.u32 [%out], %r0;";
    assertThat(new Rig().outputs(table, body, 1)).containsExactly(67);
  }

  private static List<Finding.Kind> kinds(String before, String body) {
    var rig = new Rig();
    RunReport report =
        rig.device.run(rig.kernel(before, body), rig.launch(1, 1, 0), RunOptions.DEFAULT);
    return report.findings().stream().map(Finding::kind).toList();
  }

  private static int[] outputs(
      String body, int blocks, int threads, RunOptions.Order order, int count) {
    var rig = new Rig();
    rig.device
        .run(
            rig.kernel(body),
            rig.launch(blocks, threads, 0),
            RunOptions.DEFAULT.withOrder(order, 5))
        .throwIfFaulty();
    return Rig.ints(rig.out, count);
  }
}
