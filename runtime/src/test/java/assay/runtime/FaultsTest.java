package assay.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.reference.CannotCheckException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FaultsTest {
  @TempDir static Path folder;
  static String faults;

  @BeforeAll
  static void build() throws Exception {
    faults = Programs.build(folder, "faults", 12, "kernels.fatbin");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          overrun | out-of-bounds in fill | offset 256 of 'cudaMalloc #1', which has 256 bytes
          pinned-overrun | out-of-bounds in fill | offset 256 of 'cudaMallocHost #3'
          unmapped | out-of-bounds in fill | offset 2097152 of 'cuMemMap #4'
          host-pointer | out-of-bounds in fill | ordinary host memory
          use-after-free | out-of-bounds in fill | 'cudaMalloc #1' was freed in
          freed-under-graph | out-of-bounds in cudaMemsetAsync | 'cudaMalloc #1' was freed in
          copy-too-long | out-of-bounds in cudaMemcpy | 260 bytes are written at offset 0
          launch-ignored | invalid-launch in fill | 50000 bytes of dynamic shared memory
          unwritten-output | undefined-value in cudaMemcpy | offset 252 of 'cudaMalloc #1', which nothing wrote
          undefined-reaches-host | undefined-value in cudaMemcpy | copy got it at
          undefined-steers | undefined-value in steer | copy got it at
          sum-not-cleared | undefined-value in cudaMemcpy | tally got it at
          write-then-read | global-race in copy | written by fill in stream 1 and read by copy in stream 2
          read-then-write | global-race in cudaMemsetAsync | offset 252 of 'cudaMalloc #1' is read by copy
          halves-overlap | global-race in fill | offset 128 of
          event-too-early | global-race in copy | (kernels.cu:19)
          query-not-heeded | global-race in copy | with nothing to order them
          queries-not-heeded | global-race in copy | with nothing to order them
          query-after-each-launch | global-race in copy | with nothing to order them
          gemm-overrun | out-of-bounds in cublasSgemm | 284 bytes are read at offset 0
          gemm-adds-unwritten | undefined-value in cudaMemcpy | 'cudaMalloc #2'
          gemm-in-other-stream | global-race in cublasSgemm | read by cublasSgemm in stream 2
          default-stream-not-awaited | global-race in copy | cudaMemset in the default stream
          default-streams-of-threads | global-race in fill | a thread's default stream
          count-and-clear | global-race in fill | updated by tally
          constant-changed | global-race in cudaMemcpyToSymbolAsync | 'offsets' is read by symbols
          variable-shared | global-race in symbols | 'total'
          pool-freed-elsewhere | global-race in cudaFreeAsync | 'cudaMallocAsync #3'
          graph-memory-freed | out-of-bounds in fill | or after it was freed
          graph-memory-not-made | out-of-bounds in fill | before its graph has allocated it
          graph-memory-kept | invalid-launch in cudaGraphLaunch | has not been freed
          capture-drops-dependency | global-race in copy | branch 2 of a graph
          host-function-calls | invalid-launch in cudaMemsetAsync | from a host function
          graph-branches | global-race in copy | branch 2 of a graph
          read-before-dependency | global-race in follow | before griddepcontrol.wait
          dependency-never-awaited | global-race in follow | does not execute griddepcontrol.wait
          grid-barrier-not-cooperative | trap in rotate | called in
          host-reads-copy | global-race in cudaMemcpyAsync | offset 28 of 'cudaMallocHost #3' is read by the host
          host-reads-wrong-half | global-race in cudaMemcpyAsync | offset 128 of
          host-reuses-source | global-race in cudaMemcpyAsync | is written by the host
          host-reads-managed | global-race in fill | nothing has waited for stream 1
          host-reads-registered | global-race in fill | 'cudaHostRegister #3'
          host-function-elsewhere | global-race in cudaMemcpyAsync | read in read_first
          host-function-reads-first | global-race in fill | offset 128 of 'cudaMallocHost #3' is read by cudaLaunchHostFunc
          host-function-writes-first | global-race in cudaMemcpyAsync | offset 252 of 'cudaMallocHost #3' is written by cudaLaunchHostFunc
          host-function-saves-first | global-race in cudaMemsetAsync | offset 36 of 'cudaHostRegister #3' is read by cudaLaunchHostFunc
          host-reads-busy-page | global-race in fill | offset 160 of 'cudaMallocHost #3' is read by the host
          graph-fills-stack | global-race in cudaMemcpyAsync | offset 8 of 'pageable memory' is read by the host
          graph-reads-heap | global-race in cudaMemcpyAsync | offset 4 of 'pageable memory' is written by the host
          flag-on-device | global-race in flag_only | is read by the host
          pool-freed-by-host | global-race in fill | is freed by the host
          stream-destroyed | invalid-launch in | the call does nothing: invalid resource handle
          event-destroyed | invalid-launch in cudaEventRecord | the call does nothing
          callback-lost | invalid-launch in cudaStreamAddCallback | the call does nothing
          update-refused | invalid-launch in cudaGraphLaunch | does its old work
          """)
  void faultIsFoundAndItsTwinIsNot(String name, String start, String detail) throws Exception {
    Programs.Heard faulty = Programs.run(faults, name);
    assertThat(faulty.stops).isEmpty();
    assertThat(faulty.findings)
        .isNotEmpty()
        .allSatisfy(each -> assertThat(each.toString()).startsWith(start));
    assertThat(faulty.findings.toString()).contains(detail);
    assertSound(Programs.run(faults, name, "sound"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pageable-copies",
        "polled-flag",
        "written-to-file",
        "forked",
        "graph-hands-to-host-function",
        "graph-reads-constants",
        "threads-share-page"
      })
  void soundIdiomsRaiseNothing(String name) throws Exception {
    Programs.Heard heard = Programs.run(faults, name);
    assertSound(heard);
    assertThat(heard.remarks).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "long-host-function, races of fill with a host function",
    "host-function-signals, may signal the host",
    "graph-copy-beside-thread, pin that memory",
    "thread-after-graph-copy, pin that memory",
    "very-busy-page, after 65536 accesses"
  })
  void whatCannotBeWatchedIsSaid(String name, String words) throws Exception {
    Programs.Heard heard = Programs.run(faults, name);
    assertSound(heard);
    assertThat(heard.unchecked)
        .filteredOn(line -> line.contains("races"))
        .singleElement()
        .asString()
        .contains(words);
    assertThat(Programs.run(faults, name, "sound").unchecked)
        .noneMatch(line -> line.contains("races"));
  }

  @Test
  void trustInStagedCopyIsOnlyRemarkedOn() throws Exception {
    Programs.Heard heard = Programs.run(faults, "staged-copy");
    assertSound(heard);
    assertThat(heard.remarks).singleElement().asString().contains("pageable memory");
  }

  @Test
  void recurringFaultIsToldOnceAcrossProcesses() throws Exception {
    Programs.Heard heard = Programs.run("sh", "-c", "\"$0\" overrun && \"$0\" overrun", faults);
    assertThat(heard.findings).singleElement().asString().contains("(kernels.cu:15)");
  }

  @Test
  void oneCopyTellsEachSourceOfUndefinedBitsOnce() throws Exception {
    assertThat(Programs.run(faults, "two-faults-one-copy").findings).hasSize(3);
  }

  @Test
  void paddingOfThrustsTupleIsOnlyRemarkedOn() throws Exception {
    assumeTrue(Programs.run("sh", "-c", "command -v addr2line").exit == 0);
    Programs.Heard heard = Programs.run(faults, "tuple-padding", "sound");
    assertSound(heard);
    assertThat(heard.remarks).singleElement().asString().contains("padding");
    assertThat(Programs.run(faults, "tuple-padding").findings).hasSize(1);
  }

  @Test
  void findingsNameTheHostsLines() throws Exception {
    assumeTrue(Programs.run("sh", "-c", "command -v addr2line").exit == 0);
    assertThat(Programs.run(faults, "overrun").findings.getFirst().notes().getLast())
        .endsWith("from main (faults.c:" + lineOf("the first allocation") + ")");
    assertThat(Programs.run(faults, "host-reads-copy").findings.getFirst().notes())
        .contains("read in main (faults.c:" + lineOf("the early read") + ")");
  }

  @Test
  void addressSanitizerFindsNothingInTheStandIns() throws Exception {
    String program = folder.resolve("sanitized").toString();
    assumeTrue(
        Programs.compile(program, "faults", 12, "kernels.fatbin", "-fsanitize=address") == 0);
    // Some kernels refuse the sanitizer's address space.
    assumeTrue(Programs.run(program).exit == 2);
    assertSound(Programs.run(program, "error-named"));
  }

  @Test
  void programsOwnCrashStaysOne() throws Exception {
    Programs.Heard heard = Programs.run(faults, "own-crash");
    assertThat(heard.exit).isEqualTo(128 + 11);
    assertThat(heard.findings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "unimplemented, cudaCreateTextureObject",
    "static-runtime, -cudart shared",
    "waits-for-host, kernel await may be waiting"
  })
  void whatCannotRunEndsTheProgram(String name, String reason) throws Exception {
    assertStopped(Programs.run(faults, name), reason);
  }

  @Test
  void kernelWithNoPtxNamesTheFlag() throws Exception {
    String program = Programs.build(folder, "faults", 13, "machine-code.fatbin");
    assertStopped(Programs.run(program, "overrun"), "-gencode arch=compute_90,code=compute_90");
  }

  private static int lineOf(String comment) throws IOException {
    List<String> lines = Files.readAllLines(Programs.resource("faults.c"));
    return 1
        + IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).endsWith(comment))
            .findAny()
            .orElseThrow();
  }

  private static void assertStopped(Programs.Heard heard, String reason) {
    assertThat(heard.stops)
        .singleElement()
        .isInstanceOf(CannotCheckException.class)
        .asString()
        .contains(reason);
    assertThat(heard.exit).isEqualTo(3);
    assertThat(heard.out).isEmpty();
  }

  private static void assertSound(Programs.Heard heard) {
    assertThat(heard.stops).isEmpty();
    assertThat(heard.findings).isEmpty();
    assertThat(heard.exit).isZero();
  }
}
