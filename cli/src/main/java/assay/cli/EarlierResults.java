package assay.cli;

import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.ResultFile;
import assay.cli.report.Page;
import assay.golden.Verdict;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What an earlier run left in the files of {@code --junit}, {@code --report} and {@code --summary},
 * which must not go on saying "pass". They are found in the bare words, since the command line may
 * not parse.
 */
final class EarlierResults {
  private final List<String> words;
  private final String command;

  EarlierResults(String... args) {
    words = List.of(args).stream().takeWhile(word -> !word.equals("--")).toList();
    command =
        words.stream()
            .limit(words.indexOf("profile") == 0 ? 2 : 1)
            .filter(word -> word.matches("[a-z]+"))
            .collect(Collectors.joining(" "));
  }

  /** Before any work, since nothing can be written after a kill. */
  void withdraw() {
    withdraw("It is still going, or it was killed.", ExitCode.NOT_CHECKED);
  }

  void withdraw(String reason, int exitCode) {
    Verdict verdict = exitCode == ExitCode.FAULT ? Verdict.FAIL : Verdict.UNSUPPORTED;
    for (Path file : filesOf(ResultFile.PAGE_OPTION)) {
      ResultFile.page(file).withdraw(Page.stopped(command, verdict, reason).html());
    }
    for (Path file : filesOf(ResultFile.SUMMARY_OPTION)) {
      ResultFile.summary(file)
          .withdraw(new Json().put("verdict", verdict).put("reason", reason) + "\n");
    }
    for (Path file : filesOf(ResultFile.JUNIT_OPTION)) {
      ResultFile.junit(file).withdraw(unfinishedJunit());
    }
  }

  private String unfinishedJunit() {
    return """
      <?xml version="1.0" encoding="UTF-8"?>
      <testsuites>
        <testsuite name="assay %1$s" tests="1" failures="0" errors="1" skipped="0">
          <testcase classname="assay" name="%1$s">
            <error message="the run did not finish">See what it printed to stderr.</error>
          </testcase>
        </testsuite>
      </testsuites>
      """
        .formatted(command);
  }

  private List<Path> filesOf(String option) {
    var files = new ArrayList<Path>();
    for (int i = 0; i < words.size(); i++) {
      try {
        if (words.get(i).startsWith(option + "=")) {
          files.add(Path.of(words.get(i).substring(option.length() + 1)));
        } else if (i > 0 && words.get(i - 1).equals(option)) {
          files.add(Path.of(words.get(i)));
        }
      } catch (InvalidPathException _) {
        // The parser refuses it.
      }
    }
    return files;
  }
}
