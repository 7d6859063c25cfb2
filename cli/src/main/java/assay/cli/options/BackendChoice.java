package assay.cli.options;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.reference.Backends;
import assay.reference.BadInputException;
import assay.reference.support.RunInputs;
import assay.reference.support.Text;
import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that pick and configure a backend. */
public final class BackendChoice {
  @Option(
      names = "--backend",
      completionCandidates = Candidates.Backends.class,
      paramLabel = "B",
      description = "cpu, sim, cuda, or a backend in a jar that --jar or ASSAY_CLASSPATH adds.")
  public @Nullable String name;

  @Option(names = "--jar", paramLabel = "FILE", description = "A jar with other backends.")
  List<Path> jars = new ArrayList<>();

  @Mixin MachineChoice machine = new MachineChoice();

  @Option(
      names = "--tune-small-m",
      description = "On cuda or sim, find by timing up to which M the small-M kernels are fastest.")
  boolean tune;

  @Option(
      names = "--option",
      paramLabel = "KEY=VALUE",
      description = "A setting for the backend, such as tuning-file=caps.txt for cuda.")
  Map<String, String> settings = new HashMap<>();

  private boolean jarsAdded;

  public BackendOptions options() {
    var options = new BackendOptions(machine.threads, settings);
    options = machine.device == null ? options : options.with("device", machine.device);
    return tune ? options.with("tune-small-m", "true") : options;
  }

  /** Opens the backend that was named, or else {@code cpu}. */
  public Backend open() {
    return open(Objects.requireNonNullElse(name, "cpu"));
  }

  public Backend open(String backend) {
    return open(backend, Map.of());
  }

  /** {@code overrides} take the place of the user's settings of the same names. */
  public Backend open(String backend, Map<String, String> overrides) {
    checkKeys(backend::equals, "backend " + backend);
    return openUnchecked(backend, overrides);
  }

  /** For a run on every backend, where a setting need suit only one of them. */
  public Backend openAmongAll(String backend) {
    checkKeys(_ -> true, "any backend");
    return openUnchecked(backend, Map.of());
  }

  private void checkKeys(Predicate<String> chosen, String whose) {
    addJars();
    List<Optional<Set<String>>> declared =
        Backends.providers().stream()
            .filter(provider -> chosen.test(provider.name()))
            .map(BackendProvider::settings)
            .toList();
    if (declared.isEmpty() || declared.contains(Optional.<Set<String>>empty())) {
      return;
    }
    var known = new TreeSet<String>();
    declared.forEach(keys -> keys.ifPresent(known::addAll));
    for (String key : new TreeSet<>(settings.keySet())) {
      if (!known.contains(key)) {
        throw new BadInputException(
            "--option: %s is not a setting of %s%s"
                .formatted(Text.quote(key), whose, Text.suggest(key, known)));
      }
    }
  }

  private Backend openUnchecked(String backend, Map<String, String> overrides) {
    if (machine.device != null && !backend.equals("sim")) {
      throw new BadInputException("--device is for --backend sim, not " + backend);
    }
    var all = new HashMap<>(options().settings());
    all.putAll(overrides);
    all.values().forEach(RunInputs::addIfFile);
    return Backends.open(backend, new BackendOptions(machine.threads, all));
  }

  public int threads() {
    return machine.threads;
  }

  /** The value of {@code --device}. */
  public Optional<String> device() {
    return Optional.ofNullable(machine.device);
  }

  /** Whether there is a setting besides {@code --device}. */
  public boolean hasOtherSettings() {
    return tune || !settings.isEmpty();
  }

  public boolean hasSettings() {
    return !options().settings().isEmpty();
  }

  /** The options with which another run gets the same backend. */
  public List<String> flags() {
    var flags = new ArrayList<String>();
    if (name != null) {
      flags.addAll(List.of("--backend", name));
    }
    jars.forEach(jar -> flags.addAll(List.of("--jar", jar.toString())));
    if (tune) {
      flags.add("--tune-small-m");
    }
    if (machine.device != null) {
      flags.addAll(List.of("--device", machine.device));
    }
    new TreeMap<>(settings)
        .forEach((key, value) -> flags.addAll(List.of("--option", key + "=" + value)));
    return flags;
  }

  public List<String> allNames() {
    addJars();
    return Backends.providers().stream().map(BackendProvider::name).distinct().toList();
  }

  /** ServiceLoader searches the thread's context class loader. */
  private void addJars() {
    String variable = Objects.requireNonNullElse(System.getenv("ASSAY_CLASSPATH"), "");
    Stream<Path> inherited =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(variable)
            .filter(s -> !s.isEmpty())
            .map(Path::of);
    URL[] urls =
        Stream.concat(jars.stream(), inherited).map(BackendChoice::url).toArray(URL[]::new);
    if (!jarsAdded && urls.length > 0) {
      Thread.currentThread()
          .setContextClassLoader(new URLClassLoader(urls, getClass().getClassLoader()));
      jarsAdded = true;
    }
  }

  private static URL url(Path jar) {
    if (!Files.exists(jar)) {
      throw new BadInputException(jar + ": no such jar");
    }
    RunInputs.add(jar);
    try {
      return jar.toUri().toURL();
    } catch (MalformedURLException e) {
      throw new BadInputException(jar + ": " + e.getMessage(), e);
    }
  }
}
