package assay.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.runtime.report.ProgramFinding;
import assay.runtime.report.Supervisor;
import assay.simulator.Simulator;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Builds the C programs beside the tests, and runs them on a simulator. */
final class Programs {
  /** What a run told its supervisor. */
  static class Heard implements Supervisor {
    final List<ProgramFinding> findings = new CopyOnWriteArrayList<>();
    final List<ProgramFinding> remarks = new CopyOnWriteArrayList<>();
    final List<RuntimeException> stops = new CopyOnWriteArrayList<>();
    final List<String> unchecked = new CopyOnWriteArrayList<>();
    int exit;
    String out = "";

    @Override
    public void found(ProgramFinding finding) {
      findings.add(finding);
    }

    @Override
    public void remark(ProgramFinding remark) {
      remarks.add(remark);
    }

    @Override
    public void unchecked(String what) {
      unchecked.add(what);
    }

    @Override
    public void stopped(RuntimeException why) {
      stops.add(why);
    }
  }

  private Programs() {}

  static Path resource(String name) {
    try {
      return Path.of(Programs.class.getResource(name).toURI());
    } catch (URISyntaxException e) {
      throw new AssertionError(e);
    }
  }

  /** Links with the stand-ins of one CUDA version, as a toolkit would with its own libraries. */
  static String build(Path folder, String source, int version, String fatbin) throws Exception {
    assumeTrue(
        System.getProperty("os.name").equals("Linux")
            && System.getProperty("os.arch").equals("amd64"));
    Path program = folder.resolve(source + version + fatbin.replace(".fatbin", ""));
    assertThat(compile(program.toString(), source, version, fatbin, "-O0")).isZero();
    return program.toString();
  }

  /** Returns the compiler's exit code. */
  static int compile(String program, String source, int version, String fatbin, String flag)
      throws Exception {
    return run(
            "sh",
            "-c",
            "exec cc -std=gnu11 -fpermissive -w -gdwarf-4 \"$@\" -pthread -L\"${ASSAY_CHANNEL%/*}\"",
            "cc",
            "-DFATBIN=\"" + resource(fatbin) + "\"",
            resource(source + ".c").toString(),
            "-o",
            program,
            flag,
            "-l:libcudart.so." + version,
            "-l:libcublas.so." + version,
            "-lcuda")
        .exit;
  }

  static Heard run(String... command) throws Exception {
    var heard = new Heard();
    try (var device = simulator();
        var runtime = new CudaRuntime(device, heard)) {
      Process process = start(runtime, command);
      heard.out = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      heard.exit = process.waitFor();
      runtime.awaitEnded();
    }
    return heard;
  }

  static Simulator simulator() {
    return new Simulator(1).withPtxas(null);
  }

  static Process start(CudaRuntime runtime, String... command) throws IOException {
    return runtime.prepare(new ProcessBuilder(command).redirectErrorStream(true)).start();
  }
}
