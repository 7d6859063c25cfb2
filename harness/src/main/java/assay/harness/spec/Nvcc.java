package assay.harness.spec;

import assay.files.io.Failures;
import assay.harness.ChildProcess;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.support.RunInputs;
import assay.reference.support.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Compiles CUDA C++ to PTX with the nvcc on PATH. */
public final class Nvcc {
  private static final int TIMEOUT_MINUTES = 10;
  private static final int MAX_LINES = 20;

  private Nvcc() {}

  public static String compile(Path source, String arch) {
    if (!ChildProcess.isOnPath("nvcc")) {
      throw new CannotCheckException(
          Text.printable(
              source + ": there is no nvcc; put it on PATH, or give 'ptx' instead of 'source'"));
    }
    try {
      Path folder = Files.createTempDirectory("assay-nvcc");
      Path ptx = folder.resolve("kernel.ptx");
      Path log = folder.resolve("log");
      Path headers = folder.resolve("headers");
      List.of(folder, ptx, log, headers).forEach(path -> path.toFile().deleteOnExit());
      // An absolute path cannot be taken for an option.
      var command =
          List.of(
              "nvcc",
              "-ptx",
              "-lineinfo",
              "-MD",
              "-MF",
              headers.toString(),
              "-arch=" + arch,
              "-x",
              "cu",
              "-o",
              ptx.toString(),
              source.toAbsolutePath().toString());
      if (run(
              new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()),
              source)
          != 0) {
        String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
        throw new BadInputException(
            Text.printable(source + ": nvcc failed:")
                + output
                    .lines()
                    .limit(MAX_LINES)
                    .map(line -> "\n" + Text.printable(line.replace('\t', ' ')))
                    .collect(Collectors.joining()));
      }
      protect(headers);
      return Failures.at(source, () -> PtxText.read(ptx));
    } catch (IOException e) {
      throw new CannotCheckException(
          Text.printable(source + ": cannot run nvcc: " + e.getMessage()), e);
    }
  }

  /** Keeps outputs from replacing the files that a rule for make lists, one to a line. */
  private static void protect(Path rule) throws IOException {
    if (Files.exists(rule)) {
      new String(Files.readAllBytes(rule), StandardCharsets.UTF_8)
          .lines()
          .map(line -> line.replaceFirst("\\\\$", "").strip().replace("\\ ", " "))
          .forEach(RunInputs::addIfFile);
    }
  }

  private static int run(ProcessBuilder command, Path source) throws IOException {
    try (ChildProcess child = ChildProcess.start(command)) {
      Process process = child.process();
      process.getOutputStream().close();
      if (process.waitFor(TIMEOUT_MINUTES, TimeUnit.MINUTES)) {
        return process.exitValue();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    throw new CannotCheckException(
        Text.printable(source + ": nvcc was stopped before it finished"));
  }
}
