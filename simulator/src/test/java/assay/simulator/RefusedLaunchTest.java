package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Launches that the simulator could run, and that a GPU refuses. */
class RefusedLaunchTest {
  private static final String STORE = "st.global.u32 [%mine], 1;";

  private final Rig rig = new Rig();

  @TempDir Path folder;

  /** The largest blocks are those that an H200 accepted. */
  @ParameterizedTest
  @CsvSource({"72, 896", "81, 640", "100, 512", "121, 512"})
  void aBlockMustFitTheRegisters(int registers, int most) throws IOException {
    answer("ptxas info    : Used " + registers + " registers, used 0 barriers");
    assertThat(run("", STORE, most + 1).findings())
        .singleElement()
        .asString()
        .startsWith("invalid-launch")
        .contains(registers + " registers", most + " threads");
    assertThat(rig.device.unwritten(rig.out, 0, 4).cardinality()).isEqualTo(4);
    RunReport fitting = run("", STORE, most);
    assertThat(fitting.findings()).isEmpty();
    assertThat(fitting.unchecked()).isEmpty();
  }

  @Test
  void registersLimitTheBlocksThatWaitForEachOther() throws IOException {
    answer("ptxas info    : Used 255 registers");
    Kernel barrier =
        rig.kernel(
            """
        setp.ne.u32 %p0, %t, 0; @%p0 exit; red.add.u32 [%work], 1;
        L: ld.volatile.u32 %r0, [%work]; setp.lt.u32 %p0, %r0, %n; @%p0 bra L;
        """);
    assertThat(rig.device.run(barrier, rig.launch(132, 256, 132), RunOptions.DEFAULT).findings())
        .isEmpty();
    rig.work.fill((byte) 0);
    assertThat(rig.device.run(barrier, rig.launch(133, 256, 133), RunOptions.DEFAULT).findings())
        .singleElement()
        .asString()
        .contains("holds only 132");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ptxas -, line 1; fatal   : Unsupported .version 8.0; current version is '7.8'",
        "ptxas fatal   : Value 'sm_90' is not defined for option 'gpu-name'",
        "ptxas fatal   : Memory allocation failure",
        "Segmentation fault"
      })
  void aPtxasThatCannotTellIsNoFault(String output) throws IOException {
    answer(output);
    RunReport report = run("", STORE, 1024);
    assertThat(report.findings()).isEmpty();
    assertThat(report.unchecked()).singleElement().asString().contains("registers", "ptxas");
  }

  @ParameterizedTest
  @CsvSource({
    "'', 256, 0",
    "'', 257, 1",
    ".maxntid 1024, 1024, 0",
    ".maxnreg 64, 1024, 0",
    ".maxnreg 72, 1024, 1"
  })
  void withoutPtxasOnlyLargeBlocksAreInDoubt(String directive, int threads, int remarks) {
    rig.device.withPtxas(folder.resolve("missing").toString());
    RunReport report = run(directive, STORE, threads);
    assertThat(report.findings()).isEmpty();
    assertThat(report.unchecked()).hasSize(remarks).allMatch(text -> text.contains("no ptxas"));
  }

  @Test
  void anyOtherErrorRefusesTheLaunch() throws IOException {
    answer("ptxas fatal   : (C7600) Register allocation failed with register count of '16'");
    assertThat(run("", STORE, 1).findings())
        .singleElement()
        .asString()
        .contains("invalid-launch", "C7600");
  }

  @Test
  void ptxasIsAskedOnce() throws IOException {
    answer("ptxas info    : Used 8 registers");
    Kernel kernel = rig.kernel(STORE);
    rig.device.launch(kernel, rig.launch(1, 1, 0));
    rig.device.launch(kernel, rig.launch(1, 2, 0));
    assertThat(folder.resolve("ptxas.calls")).hasContent("call");
  }

  @Test
  void theRealPtxasRejectsWhatTheSimulatorWouldRun() {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
            .anyMatch(folder -> new File(folder, "ptxas").canExecute()));
    rig.device.withPtxas("ptxas");
    String mixed = "{ .reg .f32 %f; mov.b32 %f, 0; add.s32 %r0, %f, 1; } // café\n";
    assertThat(run("", mixed, 1).findings())
        .singleElement()
        .asString()
        .startsWith("invalid-launch")
        .contains("ptxas rejects", "line 10");
    RunReport sound = run("", mixed.replace(".f32", ".b32"), 1024);
    assertThat(sound.findings()).isEmpty();
    assertThat(sound.unchecked()).isEmpty();
  }

  @Test
  void anExplicitClusterNeedsASize() {
    assertThat(run(".explicitcluster", STORE, 1).findings())
        .extracting(Finding::kind)
        .containsExactly(Finding.Kind.INVALID_LAUNCH);
    assertThat(run(".explicitcluster .reqnctapercluster 1, 1, 1", STORE, 1).findings()).isEmpty();
  }

  private void answer(String output) throws IOException {
    Path program = folder.resolve("ptxas");
    Files.writeString(folder.resolve("ptxas.answer"), output);
    Files.writeString(
        program, "#!/bin/sh\ncat >/dev/null\necho call >>\"$0.calls\"\ncat \"$0.answer\"\n");
    assertThat(program.toFile().setExecutable(true)).isTrue();
    rig.device.withPtxas(program.toString());
  }

  private RunReport run(String directive, String body, int threads) {
    String ptx = Rig.module("", body).replace("p3) {", "p3) " + directive + " {");
    return rig.device.run(
        rig.device.load("test.ptx", ptx).kernel("k"),
        rig.launch(1, threads, 0),
        RunOptions.DEFAULT);
  }
}
