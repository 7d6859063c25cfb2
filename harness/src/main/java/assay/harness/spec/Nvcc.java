package assay.harness.spec;

import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.harness.ChildProcess;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.support.RunInputs;
import assay.reference.support.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Compiles CUDA C++ with the nvcc on PATH.
 *
 * @param folder where the paths among {@code flags} start
 */
public record Nvcc(Path source, String arch, List<String> flags, Path folder) {
  private static final int TIMEOUT_MINUTES = 10;
  private static final int MAX_LINES = 20;

  /** A shared library that lasts as long as this process, and the PTX in it. */
  record Library(Path file, String ptx) {}

  /** Several files often name one source, and a build takes seconds. */
  private static final Map<List<Object>, Library> BUILT = new ConcurrentHashMap<>();

  public String toPtx() {
    return readPtx(compile(List.of("-ptx", "-arch=" + arch), "kernel.ptx").resolve("kernel.ptx"));
  }

  /** For the simulator it has only PTX, and is linked to the runtime that Assay stands in for. */
  Library toLibrary(boolean simulated) {
    var options = new ArrayList<>(List.of("-shared", "-g", "-Xcompiler", "-fPIC", "--keep"));
    options.addAll(
        simulated
            ? List.of("-arch=" + arch.replace("sm_", "compute_"), "-cudart", "shared")
            : List.of("-arch=" + arch));
    return BUILT.computeIfAbsent(
        List.of(
            source.toAbsolutePath().normalize(),
            source.toFile().lastModified(),
            options,
            flags.isEmpty() ? flags : List.of(flags, folder)),
        _ -> {
          Path out = compile(options, "host.so");
          return new Library(
              out.resolve("host.so"),
              Folders.list(out, ".*\\.ptx").stream().findFirst().map(this::readPtx).orElse(""));
        });
  }

  private String readPtx(Path ptx) {
    return Failures.at(source, () -> PtxText.read(ptx));
  }

  /** Returns the folder that holds {@code output}. */
  private Path compile(List<String> options, String output) {
    if (!ChildProcess.isOnPath("nvcc")) {
      String instead = output.endsWith(".ptx") ? "'ptx'" : "a built 'library'";
      throw new CannotCheckException(
          Text.printable(
              source
                  + ": there is no nvcc; put it on PATH, or give "
                  + instead
                  + " instead of 'source'"));
    }
    try {
      Path out = Files.createTempDirectory("assay-nvcc").toAbsolutePath();
      out.toFile().deleteOnExit();
      Path log = out.resolve("log");
      Path headers = out.resolve("headers");
      var command =
          new ArrayList<>(
              List.of(
                  "nvcc",
                  "-lineinfo",
                  "-MD",
                  "-MF",
                  headers.toString(),
                  "--keep-dir",
                  out.toString()));
      command.addAll(options);
      command.addAll(List.of("-o", out.resolve(output).toString()));
      // A library among the flags must not be taken for CUDA C++.
      command.addAll(source.toString().endsWith(".cu") ? List.of() : List.of("-x", "cu"));
      // An absolute path cannot be taken for an option.
      command.add(
          Folders.parent(source.toAbsolutePath())
              .toRealPath()
              .resolve(Folders.name(source))
              .toString());
      command.addAll(flags);
      int status;
      try {
        status =
            run(
                new ProcessBuilder(command)
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile()),
                source);
      } finally {
        Folders.list(out, ".*").forEach(path -> path.toFile().deleteOnExit());
      }
      if (status != 0) {
        String printed = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
        throw new BadInputException(
            Text.printable(source + ": nvcc failed:")
                + printed
                    .lines()
                    .limit(MAX_LINES)
                    .map(line -> "\n" + Text.printable(line.replace('\t', ' ')))
                    .collect(Collectors.joining()));
      }
      protect(headers);
      return out;
    } catch (IOException e) {
      throw new CannotCheckException(
          Text.printable(source + ": cannot run nvcc: " + e.getMessage()), e);
    }
  }

  /** Keeps outputs from replacing the files that a rule for make lists, one to a line. */
  private void protect(Path rule) throws IOException {
    if (Files.exists(rule)) {
      new String(Files.readAllBytes(rule), StandardCharsets.UTF_8)
          .lines()
          .map(line -> line.replaceFirst("\\\\$", "").strip().replace("\\ ", " "))
          .forEach(name -> RunInputs.addIfFile(name.startsWith("/") ? name : folder + "/" + name));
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
