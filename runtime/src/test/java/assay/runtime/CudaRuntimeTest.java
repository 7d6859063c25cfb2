package assay.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.DeviceBuffer;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.runtime.report.KernelLaunch;
import assay.runtime.report.ProgramFinding;
import java.io.PrintWriter;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CudaRuntimeTest {
  @TempDir static Path folder;
  static String faults;

  @BeforeAll
  static void build() throws Exception {
    faults = Programs.build(folder, "faults", 13, "kernels.fatbin");
  }

  @Test
  void ownerLendsExactBuffersAndChoosesTheBlocks() throws Exception {
    var heard =
        new Programs.Heard() {
          @Override
          public RunReport run(KernelLaunch launch) {
            return launch.run(
                RunOptions.DEFAULT.withBlocks(List.of(launch.launch().grid().x() - 1)));
          }
        };
    try (var device = Programs.simulator();
        var runtime = new CudaRuntime(device, heard)) {
      Process worker = Programs.start(runtime, faults, "serve");
      var requests = new PrintWriter(worker.outputWriter(), true);
      DeviceBuffer y = runtime.allocate("y", 400);
      for (int count : List.of(100, 101, 101)) {
        requests.printf("0x%x %d%n", y.address(), count);
        assertThat(worker.inputReader().readLine()).isEqualTo("done");
        runtime.settle();
      }
      int[] values = new int[100];
      y.read(0, MemorySegment.ofArray(values));
      assertThat(values[99]).isEqualTo(199);
      assertThat(device.unwritten(y, 0, 400).cardinality()).isEqualTo(64 * 4);
      assertThat(heard.findings)
          .hasSize(2)
          .allSatisfy(each -> assertThat(each.toString()).contains("offset 400 of 'y'"));
      requests.close();
      assertThat(worker.waitFor()).isZero();
    }
  }

  @Test
  void closingEndsEveryProcessAndLeavesNoFile() throws Exception {
    Process warden;
    Path channel;
    long grandchild;
    try (var device = Programs.simulator();
        var runtime = new CudaRuntime(device, new Programs.Heard())) {
      warden =
          Programs.start(runtime, "sh", "-c", "echo \"$ASSAY_CHANNEL\"; sleep 100 & echo $!; wait");
      channel = Path.of(warden.inputReader().readLine());
      grandchild = Long.parseLong(warden.inputReader().readLine());
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(channel.getParent())))
          .isEqualTo("rwx------");
    }
    assertThat(warden.inputReader().lines())
        .contains("assay: the simulator has gone, so sh was stopped");
    assertThat(warden.waitFor()).isEqualTo(3);
    assertThat(ProcessHandle.of(grandchild)).isEmpty();
    assertThat(channel.getParent()).doesNotExist();
  }

  @Test
  void programKilledInKernelEndsIt() throws Exception {
    var running = new CompletableFuture<Thread>();
    var heard =
        new Programs.Heard() {
          @Override
          public RunReport run(KernelLaunch launch) {
            running.complete(Thread.currentThread());
            return launch.run(RunOptions.DEFAULT.withStepBudget(1L << 60));
          }
        };
    try (var device = Programs.simulator();
        var runtime = new CudaRuntime(device, heard)) {
      Process warden = Programs.start(runtime, faults, "endless");
      long id = Long.parseLong(warden.inputReader().readLine());
      Thread server = running.join();
      ProcessHandle.of(id).orElseThrow().destroyForcibly();
      assertThat(warden.waitFor()).isEqualTo(128 + 9);
      runtime.awaitEnded();
      assertThat(server.join(Duration.ofMinutes(1))).isTrue();
      assertThat(heard.stops).isEmpty();
    }
  }

  /** The error that nobody asked for is reported only when the process has gone. */
  @Test
  void lastFindingIsAwaitedOnSlowMachine() throws Exception {
    var heard =
        new Programs.Heard() {
          @Override
          public void found(ProgramFinding finding) {
            // It is longer than the wait before an interrupt and the wait after it.
            new CompletableFuture<Boolean>()
                .completeOnTimeout(true, 4500, TimeUnit.MILLISECONDS)
                .join();
            super.found(finding);
          }
        };
    try (var device = Programs.simulator();
        var runtime = new CudaRuntime(device, heard)) {
      assertThat(Programs.start(runtime, faults, "launch-ignored").waitFor()).isZero();
      runtime.awaitEnded();
      assertThat(heard.findings).singleElement().asString().startsWith("invalid-launch");
    }
  }

  @Test
  void whatTheCommandLeavesRunningIsEnded() throws Exception {
    Programs.Heard heard = Programs.run("sh", "-c", "sleep 100 & echo $!; exit 7");
    assertThat(heard.exit).isEqualTo(7);
    assertThat(ProcessHandle.of(Long.parseLong(heard.out.strip()))).isEmpty();
  }

  @Test
  void buildsAreToldWhatTheyLack() throws Exception {
    Path nvcc = Files.copy(Path.of("/bin/sh").toRealPath(), folder.resolve("nvcc"));
    Path linker = Files.copy(nvcc, folder.resolve("ld"));
    String flags = "echo $NVCC_APPEND_FLAGS";
    assertThat(
            Programs.run(nvcc.toString(), "-c", flags, "-gencode", "arch=compute_90a,code=sm_90a")
                .out)
        .isEqualTo("-Xcompiler -gdwarf-4 -lineinfo -gencode arch=compute_90a,code=compute_90a\n");
    assertThat(
            Programs.run(
                    nvcc.toString(),
                    "-c",
                    flags,
                    "-gencode=arch=compute_80,code=[sm_80,compute_80]",
                    "-G")
                .out)
        .isEqualTo("-Xcompiler -gdwarf-4\n");
    Path options =
        Files.writeString(folder.resolve("options"), "-O3\n-gencode arch=compute_80,code=sm_80\n");
    for (String target :
        List.of(
            "-gencode code=sm_80,arch=compute_80",
            "-code=sm_80 -arch=compute_80",
            "-optf " + options)) {
      assertThat(Programs.run(nvcc.toString(), "-c", flags, target).out)
          .endsWith("-lineinfo -gencode arch=compute_80,code=compute_80\n");
    }
    assertThat(Programs.run(nvcc.toString(), "-c", flags, "-arch=native", "-cubin").out).isBlank();
    assertThat(
            Programs.run(
                    linker.toString(),
                    "-c",
                    "echo $0 $1",
                    "-lcudart_static",
                    "/a/libcudart_static.a")
                .out)
        .isEqualTo("-lcudart /a/libcudart.so\n");
    Path arguments = Files.writeString(folder.resolve("arguments"), "a.o -lcudart_static\n");
    assertThat(Programs.run(linker.toString(), "-c", "cat \"${0#@}\"", "@" + arguments).out)
        .isEqualTo("a.o -lcudart\n");
    assertThat(arguments).hasContent("a.o -lcudart_static");
  }
}
