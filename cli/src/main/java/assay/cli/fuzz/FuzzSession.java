package assay.cli.fuzz;

import assay.cli.output.Terminal;
import assay.cli.report.CodeBook;
import assay.files.Claim;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tests one target after another. Among several, a mistake in one does not stop the rest. */
final class FuzzSession {
  private final FuzzCommand command;
  private final Terminal terminal;
  private final FuzzOptions options;
  private final boolean several;
  private final Consumer<FuzzOutput> done;
  private final List<Path> cases;
  private final Set<Path> taken = new HashSet<>();
  private final Map<Path, String> declined = new LinkedHashMap<>();
  boolean sawBadInput;

  FuzzSession(
      FuzzCommand command,
      Terminal terminal,
      FuzzOptions options,
      boolean several,
      Consumer<FuzzOutput> done) {
    this.terminal = terminal;
    this.options = options;
    this.several = several;
    this.done = done;
    this.command = command;
    cases = command.replay == null ? List.of() : FuzzInputs.cases(command.replay);
  }

  /** {@code kernel} is null for a worker or a backend. */
  void test(@Nullable Path kernel) {
    long start = System.nanoTime();
    try (Fuzzer fuzzer = command.open(kernel)) {
      CodeBook code = kernel == null ? CodeBook.EMPTY : new CodeBook(kernel, fuzzer.code());
      Claim narrowed = command.scope.narrow(fuzzer.claim());
      // A setting may rule out a kernel, and only a run of the whole claim must reach them all.
      Claim claim =
          command.backends.hasSettings() && kernel == null ? narrowed.requiring("1") : narrowed;
      var folder = new FailureFolder(command.out, command.seed, command.replayFlags(kernel));
      if (cases.isEmpty()) {
        FuzzReport report =
            fuzzer.run(
                claim, options, count -> command.showProgress(terminal, options, count, start));
        done.accept(
            new FuzzOutput(
                report,
                report.failures().stream().map(failure -> folder.save(failure, terminal)).toList(),
                secondsSince(start),
                code,
                null));
      }
      List<String> objections =
          cases.stream()
              .flatMap(saved -> replay(fuzzer, claim, saved, folder, code).stream())
              .toList();
      if (!cases.isEmpty() && objections.size() == cases.size()) {
        terminal.warn(command.nameOf(kernel) + " claims none of the saved cases, and was not run");
      }
    } catch (CannotCheckException | BadInputException e) {
      if (e instanceof BadInputException && !several) {
        throw e;
      }
      sawBadInput |= e instanceof BadInputException;
      terminal.warn(String.valueOf(e.getMessage()));
      unchecked(command.nameOf(kernel), String.valueOf(e.getMessage()), secondsSince(start));
    }
  }

  /** Returns why the target does not take the case. */
  private Optional<String> replay(
      Fuzzer fuzzer, Claim claim, Path saved, FailureFolder folder, CodeBook code) {
    long start = System.nanoTime();
    if (several) {
      Optional<String> objection = fuzzer.objectionTo(claim, saved);
      objection.ifPresentOrElse(why -> declined.putIfAbsent(saved, why), () -> taken.add(saved));
      if (objection.isPresent()) {
        return objection;
      }
    }
    FuzzReport report = fuzzer.replay(claim, saved);
    done.accept(
        new FuzzOutput(
            report,
            report.failures().stream().map(failure -> folder.savedAs(failure, saved)).toList(),
            secondsSince(start),
            code,
            several ? saved : null));
    return Optional.empty();
  }

  /** A case need not suit every target, but one that suits none has not been checked. */
  void reportUnclaimed() {
    declined.keySet().removeAll(taken);
    declined.forEach((saved, why) -> unchecked(saved.toString(), why, 0));
  }

  private void unchecked(String name, String reason, double took) {
    done.accept(
        new FuzzOutput(
            FuzzReport.unsupported(name, reason, command.seed),
            List.of(),
            took,
            CodeBook.EMPTY,
            null));
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }
}
