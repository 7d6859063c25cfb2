package assay.cli.output;

import assay.files.io.OutputFile;
import assay.reference.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** A file that gets a command's result beside stdout, and replaces only one of its own kind. */
public final class ResultFile {
  public static final String PAGE_OPTION = "--report";
  public static final String JUNIT_OPTION = "--junit";
  public static final String SUMMARY_OPTION = "--summary";

  private static final int START_BYTES = 1 << 16;
  private static final Pattern PAGE =
      Pattern.compile(
          "<!DOCTYPE html>\\s*<html[^>]*>\\s*<head>(\\s*<meta[^>]*>){0,9}\\s*<title>[^<]* · assay [a-z ]*</title>");
  private static final Pattern JUNIT =
      Pattern.compile("(?s)\uFEFF?(?>\\s*(<\\?.*?\\?>|<!--.*?-->)){0,9}\\s*<testsuites?[\\s/>]");

  private static final Pattern SUMMARY = Pattern.compile("\\{\\s*\"verdict\"");

  private final Path file;
  private final String option;
  private final String kind;
  private final Pattern start;

  private ResultFile(Path file, String option, String kind, Pattern start) {
    this.file = file;
    this.option = option;
    this.kind = kind;
    this.start = start;
  }

  public static ResultFile page(Path file) {
    return new ResultFile(file, PAGE_OPTION, "a report of Assay's", PAGE);
  }

  public static ResultFile junit(Path file) {
    return new ResultFile(file, JUNIT_OPTION, "JUnit XML", JUNIT);
  }

  public static ResultFile summary(Path file) {
    return new ResultFile(file, SUMMARY_OPTION, "a summary of Assay's", SUMMARY);
  }

  /** Throws before a long run what {@link #write} would throw after it. */
  public void check() {
    OutputFile.checkWritable(file);
    OutputFile.checkKind(file, option, kind, _ -> holdsResult());
  }

  public void write(String text) {
    // The run may have put another of its results there.
    OutputFile.checkKind(file, option, kind, _ -> holdsResult());
    OutputFile.writeString(file, text);
  }

  /** Puts {@code text} in place of an earlier result. On a full disk that result is deleted. */
  public void withdraw(String text) {
    if (holdsResult()) {
      try {
        OutputFile.writeString(file, text);
      } catch (BadInputException _) {
        file.toFile().delete();
      }
    }
  }

  private boolean holdsResult() {
    if (!Files.isRegularFile(file)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return start
          .matcher(new String(in.readNBytes(START_BYTES), StandardCharsets.UTF_8))
          .lookingAt();
    } catch (IOException _) {
      return false;
    }
  }
}
