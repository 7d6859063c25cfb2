package assay.simulator.internal.launch;

import assay.ptx.ModuleSyntax;
import assay.reference.support.Cleanup;
import assay.simulator.internal.gpu.Architecture;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks NVIDIA's assembler what the driver would make of a kernel. */
public final class Ptxas {
  /** What it said. */
  public sealed interface Answer {
    /** The kernel assembles, with this many registers for each thread. */
    record Accepted(int registers) implements Answer {}

    /** It does not, and this is the first error. */
    record Rejected(String error) implements Answer {}

    /** It could not tell, which is no fault of the kernel. */
    record Unknown(String why) implements Answer {}
  }

  private static final int TIMEOUT_SECONDS = 120;

  /** Errors of ptxas itself, and functions that a linker could still supply. */
  private static final String OWN_TROUBLE = "(?i)option|file|memory allocation|internal|unresolved";

  /** By the PTX, for as long as anything holds it, and then by the command. */
  private static final Map<String, Map<List<String>, CompletableFuture<Answer>>> ANSWERS =
      new WeakHashMap<>();

  private Ptxas() {}

  /** Starts {@code program} in the background, unless it has been asked the same before. */
  public static synchronized CompletableFuture<Answer> ask(
      String program, String ptx, ModuleSyntax module, String entry, Architecture gpu) {
    String arch = "-arch=sm_" + gpu.target() + (module.specific() ? "a" : "");
    String nowhere = String.valueOf(ProcessBuilder.Redirect.DISCARD.file());
    return ANSWERS
        .computeIfAbsent(ptx, _ -> new HashMap<>())
        .computeIfAbsent(
            List.of(program, arch, "-v", "--entry=" + entry, "-o", nowhere, "-"),
            command ->
                CompletableFuture.supplyAsync(
                    () -> run(command, ptx),
                    Thread.ofPlatform().daemon().name("assay-ptxas")::start));
  }

  private static Answer run(List<String> command, String ptx) {
    Process process;
    try {
      process = new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException _) {
      return new Answer.Unknown("there is no ptxas on PATH");
    }
    Runnable kill = process.toHandle()::destroyForcibly;
    try (var cleanup = new Cleanup(kill)) {
      cleanup.acquire(() -> process);
      CompletableFuture.delayedExecutor(TIMEOUT_SECONDS, TimeUnit.SECONDS).execute(kill);
      try (OutputStream in = process.getOutputStream()) {
        // ptxas takes nothing but ASCII, even in comments.
        in.write(ptx.getBytes(StandardCharsets.US_ASCII));
      }
      return read(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8));
    } catch (IOException _) {
      return read("");
    }
  }

  private static Answer read(String output) {
    if (find("Unsupported \\.(version|target)|not defined for option", output).find()) {
      return new Answer.Unknown("the ptxas on PATH is too old for this PTX");
    }
    Matcher error = find("(?:(line \\d+); )?(?:error|fatal) *: (.*)", output);
    if (error.find() && (error.group(1) != null || !find(OWN_TROUBLE, error.group(2)).find())) {
      String place = error.group(1) == null ? "" : error.group(1) + ": ";
      return new Answer.Rejected(place + error.group(2).strip());
    }
    Matcher used = find("Used (\\d{1,3}) registers", output);
    return used.find()
        ? new Answer.Accepted(Integer.parseInt(used.group(1)))
        : new Answer.Unknown("ptxas gave no answer");
  }

  private static Matcher find(String pattern, String output) {
    return Pattern.compile(pattern).matcher(output);
  }
}
