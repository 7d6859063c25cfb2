package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.cli.output.Terminal;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What one command line did. */
record Outcome(int exit, String out, String err) {
  static Outcome of(Object... words) {
    return of(false, words);
  }

  static Outcome onTerminal(Object... words) {
    return of(true, words);
  }

  private static Outcome of(boolean interactive, Object[] words) {
    var out = new StringWriter();
    var err = new StringWriter();
    var terminal = new Terminal(new PrintWriter(out), new PrintWriter(err), interactive);
    int exit =
        Assay.run(terminal, Arrays.stream(words).map(Object::toString).toArray(String[]::new));
    return new Outcome(exit, out.toString(), err.toString());
  }

  /** Runs in a JVM of its own, with only the given options. */
  static Outcome ofProcess(Path folder, List<String> jvmOptions, Object... words)
      throws IOException, InterruptedException {
    return ofCommand(folder, javaCommand(Main.class, jvmOptions, words));
  }

  static List<String> javaCommand(Class<?> main, List<String> jvmOptions, Object... words) {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(jvmOptions);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    Arrays.stream(words).map(Object::toString).forEach(command::add);
    return command;
  }

  /** Runs any program. Its output goes through files in {@code folder}. */
  static Outcome ofCommand(Path folder, List<String> command)
      throws IOException, InterruptedException {
    Path out = folder.resolve("stdout");
    Path err = folder.resolve("stderr");
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    return new Outcome(process.waitFor(), Files.readString(out), Files.readString(err));
  }

  Outcome expect(int code) {
    assertThat(exit).as(out + err).isEqualTo(code);
    return this;
  }

  /** Expects one line on stderr that has all the parts, and no result. */
  void expectRefusal(int code, String... parts) {
    expect(code);
    assertThat(err.lines()).singleElement().asString().startsWith("assay: ").contains(parts);
    assertThat(out).isEmpty();
  }

  /** Each line of a transcript was printed, where an ellipsis stands for anything. */
  void expectLines(String shown) {
    assertThat(shown.lines())
        .allSatisfy(
            line ->
                assertThat(out + err)
                    .containsPattern(Pattern.quote(line).replace("…", "\\E.*\\Q")));
  }

  JsonNode json() {
    return JsonMapper.shared().readTree(out);
  }
}
