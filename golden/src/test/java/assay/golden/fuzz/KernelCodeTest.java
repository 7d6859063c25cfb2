package assay.golden.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.golden.Verdict;
import assay.harness.ChildProcess;
import assay.simulator.Simulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ways in which a kernel.json names its code, on the tutorial's faulty and fixed kernels. */
class KernelCodeTest {
  private static final Path TUTORIAL =
      Path.of(System.getProperty("assay.root"), "examples", "tutorial");
  private static final String LAUNCH =
      "'entry': 'gemv', 'grid': ['N', 'M'], 'block': [32, 4], 'args': ['x', 'weight', 'y', 'i32:K', 'i32:N']";

  @TempDir Path folder;

  private Verdict fuzz(String members) throws IOException {
    String json =
        "{'computes': {'format': 'dense', 'dtype': 'f16'}, 'limits': {'M': 2, 'K': 300, 'N': 2}, "
            + members
            + "}";
    Path file = Files.writeString(folder.resolve("kernel.json"), json.replace('\'', '"'));
    try (Fuzzer fuzzer = Fuzzer.ofKernel(file, () -> new Simulator(1))) {
      return fuzzer.run(FuzzOptions.ofCases(100)).verdict();
    }
  }

  /** The faulty kernel is right up to K = 128. */
  @ParameterizedTest
  @CsvSource({"128, PASS", "200, FAIL"})
  void aLaunchMayHaveItsOwnPtxAndACondition(int most, Verdict verdict) throws IOException {
    Files.copy(TUTORIAL.resolve("gemv.ptx"), folder.resolve("faulty.ptx"));
    Files.copy(TUTORIAL.resolve("fixed/gemv.ptx"), folder.resolve("fixed.ptx"));
    String members =
        "'ptx': 'fixed.ptx', 'launches': [{'when': 'K > %s', %s}, {'when': 'K <= %1$s', 'ptx': 'faulty.ptx', %2$s}]"
            .formatted(most, LAUNCH);
    assertThat(fuzz(members)).isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource({"fixed/gemv.cu, PASS", "gemv.cu, FAIL"})
  void sourceIsCompiledForItsArch(String source, Verdict verdict) throws IOException {
    assumeTrue(ChildProcess.isOnPath("nvcc"), "there is no nvcc");
    Files.copy(TUTORIAL.resolve(source), folder.resolve("gemv.cu"));
    assertThat(fuzz("'source': 'gemv.cu', 'arch': 'sm_80', " + LAUNCH)).isEqualTo(verdict);
  }
}
