package assay.cli;

import static assay.reference.support.Text.nearest;

import assay.cli.exec.ExecCommand;
import assay.cli.fuzz.FuzzCommand;
import assay.cli.models.GoldenCommand;
import assay.cli.models.InspectCommand;
import assay.cli.models.JudgeCommand;
import assay.cli.models.RunCommand;
import assay.cli.models.VerifyCommand;
import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import assay.cli.profile.CalibrateCommand;
import assay.cli.profile.ProfileCommand;
import assay.cli.serve.ServeCommand;
import assay.cli.sim.SimCommand;
import assay.reference.AssayException;
import assay.reference.BadInputException;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.Sums;
import assay.reference.support.RunInputs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToIntBiFunction;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** Parses a command line, runs the command, and turns any failure into one message and a code. */
@Command(
    name = "assay",
    mixinStandardHelpOptions = true,
    versionProvider = Assay.Version.class,
    synopsisSubcommandLabel = "COMMAND",
    description = "Tells whether an LLM decode matmul kernel is right, with or without a GPU.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  assay verify                             the built-in suite, on every backend",
      "  assay verify model.onnx --backend cuda   every matmul of a model, on a GPU",
      "  assay judge case.safetensors --y y.npy   someone else's output",
      "  assay verify --help                      a command's options"
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:everything asked for was checked, and passed",
      "1:a fault in what was tested",
      "2:bad usage or bad input",
      "3:could not be checked",
      "4:a bug in Assay"
    })
final class Assay {
  private static final List<Class<? extends Subcommand>> COMMANDS =
      List.of(
          VerifyCommand.class,
          InspectCommand.class,
          RunCommand.class,
          JudgeCommand.class,
          GoldenCommand.class,
          SimCommand.class,
          ExecCommand.class,
          FuzzCommand.class,
          ProfileCommand.class,
          CalibrateCommand.class,
          ServeCommand.class,
          CompletionCommand.class);

  private Assay() {}

  static int run(Terminal terminal, String... args) {
    var earlier = new EarlierResults(args);
    ToIntBiFunction<String, Integer> stop =
        (message, code) -> {
          earlier.withdraw(message, code);
          return terminal.fail(
              message,
              code,
              Arrays.stream(args).takeWhile(word -> !word.equals("--")).anyMatch("--json"::equals));
        };
    try {
      CommandLine parser = parser(terminal, args);
      CommandLine.ParseResult parsed = parser.parseArgs(args);
      if (CommandLine.printHelpIfRequested(parsed)) {
        return ExitCode.PASSED;
      }
      earlier.withdraw();
      if (parsed.asCommandLineList().getLast().getCommand() instanceof Subcommand command) {
        return RunInputs.protectDuring(() -> command.run(terminal));
      }
      parser.usage(terminal.err());
      return ExitCode.BAD_INPUT;
    } catch (CommandLine.ParameterException e) {
      String help = e.getCommandLine().getCommandSpec().qualifiedName() + " --help";
      String message = e.getMessage() + suggestion(e) + " (see '" + help + "')";
      return stop.applyAsInt(message, ExitCode.BAD_INPUT);
    } catch (AssayException e) {
      return stop.applyAsInt(String.valueOf(e.getMessage()), ExitCode.of(e));
    } catch (OutOfMemoryError e) {
      String message = "out of memory (" + e.getMessage() + "); ASSAY_OPTS=-Xmx8g sets the heap";
      return stop.applyAsInt(message, ExitCode.NOT_CHECKED);
    } catch (RuntimeException | Error e) {
      int code = stop.applyAsInt("this is a bug in Assay: " + e, ExitCode.BUG);
      e.printStackTrace(terminal.err());
      return code;
    } finally {
      terminal.flush();
    }
  }

  static CommandLine parser(Terminal terminal, String... args) {
    var parser = new CommandLine(new Assay());
    // Reading a command's options takes time, so only the one that is named is read.
    List<Class<? extends Subcommand>> named =
        COMMANDS.stream().filter(type -> args.length > 0 && args[0].equals(nameOf(type))).toList();
    (named.isEmpty() ? COMMANDS : named).forEach(parser::addSubcommand);
    return parser
        .setOut(terminal.out())
        .setErr(terminal.err())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpWidth(100)
        .registerConverter(FloatType.class, converter(FloatType::parse))
        .registerConverter(Sums.class, converter(Sums::parse))
        .registerConverter(Expression.class, converter(Expression::parse));
  }

  private static String suggestion(CommandLine.ParameterException failure) {
    if (!(failure instanceof CommandLine.UnmatchedArgumentException unmatched)) {
      return "";
    }
    CommandLine command = failure.getCommandLine();
    var known = new ArrayList<>(command.getCommandSpec().optionsMap().keySet());
    known.addAll(command.getSubcommands().keySet());
    return unmatched.getUnmatched().stream()
        .findFirst()
        .flatMap(word -> nearest(word, known))
        .map(near -> "; did you mean '" + near + "'?")
        .orElse("");
  }

  private static String nameOf(Class<?> command) {
    return command.getSimpleName().replace("Command", "").toLowerCase(Locale.ROOT);
  }

  private static <T> CommandLine.ITypeConverter<T> converter(Function<String, T> parse) {
    return text -> {
      try {
        return parse.apply(text);
      } catch (BadInputException e) {
        throw new CommandLine.TypeConversionException(e.getMessage());
      }
    };
  }

  /** The version in the jar's manifest. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Assay.class.getPackage().getImplementationVersion();
      return new String[] {"assay " + Objects.requireNonNullElse(version, "(unpackaged)")};
    }
  }
}
