package assay.harness.spec;

import assay.files.Claim;
import assay.files.Computes;
import assay.files.formula.Variables;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.harness.Job;
import assay.reference.BadInputException;
import assay.reference.support.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** All of a kernel.json. The claim has no products if the file has no {@code computes}. */
public record Description(
    Path path, List<Step> steps, Map<String, BufferRule> rules, Claim claim, boolean concurrent) {
  private static final int NEWEST_VERSION = 1;
  private static final int MAX_LAUNCHES = 64;
  private static final Variables SMALLEST = new Variables(1, 1, 1, Map.of());
  private static final List<String> FILE_KEYS =
      List.of(
          "ptx",
          "source",
          "arch",
          "computes",
          "requires",
          "limits",
          "buffers",
          "launches",
          "version",
          "library",
          "flags",
          "concurrent");
  private static final List<String> LAUNCH_KEYS =
      List.of("ptx", "source", "library", "flags", "when", "once");

  /** Reads a file, or the kernel.json in a folder. */
  public static Description read(Path path) {
    if (path.toString().matches("(?s).*\\.(ptx|cu|cubin)")) {
      throw Failures.bad(path, "is a kernel's code; give a kernel.json that says how to launch it");
    }
    Path file = Files.isDirectory(path) ? path.resolve("kernel.json") : path;
    return Failures.at(file, () -> read(file, Json.read(file)));
  }

  /**
   * Whether the kernel ahead of a call may still be using a buffer. It makes x and the indices, may
   * use y's memory, and may be an earlier call, which leaves its counters to this one.
   */
  public boolean isInUseAhead(String buffer) {
    return !claim.computes().isEmpty()
        && (List.of("x", "y", "lhs_indices", "rhs_indices").contains(buffer)
            || (buffer.equals(Job.X_SCALES) && rule(buffer).bytes() == null)
            || rule(buffer).init() == BufferRule.Init.ZERO_ONCE);
  }

  private static Description read(Path file, Json json) {
    json.find("version").ifPresent(version -> version.checkVersion(NEWEST_VERSION));
    json.allowOnly(withStepKeys(FILE_KEYS));
    var rules = new TreeMap<String, BufferRule>();
    json.find("buffers")
        .ifPresent(
            all -> all.members().forEach((name, rule) -> rules.put(name, BufferRule.read(rule))));
    return new Description(
        file,
        steps(file, json),
        Collections.unmodifiableMap(rules),
        Claim.read(json),
        json.find("concurrent").map(Json::toBoolean).orElse(false));
  }

  private static List<String> withStepKeys(List<String> keys) {
    return Stream.concat(Step.KEYS.stream(), keys.stream()).toList();
  }

  private static List<Step> steps(Path file, Json json) {
    String arch = json.find("arch").map(name -> name.as(Description::arch)).orElse(null);
    Optional<Json> launches = json.find("launches");
    if (launches.isEmpty()) {
      return List.of(Step.read(file + ": ", new Code(file, json, arch, flags(json)), json));
    }
    for (String key : Step.KEYS) {
      if (json.find(key).isPresent()) {
        throw new BadInputException("with 'launches', '" + key + "' belongs in each launch");
      }
    }
    var codes = new HashMap<List<Object>, Code>();
    var steps = new ArrayList<Step>();
    for (Json launch : launches.get().elements(MAX_LAUNCHES)) {
      launch.allowOnly(withStepKeys(LAUNCH_KEYS));
      List<String> flags = Stream.concat(flags(json).stream(), flags(launch).stream()).toList();
      Code named = new Code(file, Code.isNamedIn(launch) ? launch : json, arch, flags);
      steps.add(
          Step.read(
              file + ": " + launch + ".",
              codes.computeIfAbsent(List.of(named.path(), flags), _ -> named),
              launch));
    }
    if (steps.isEmpty()) {
      throw launches.get().failure("is an empty list");
    }
    return List.copyOf(steps);
  }

  private static List<String> flags(Json json) {
    Json flags = json.find("flags").orElse(null);
    if (flags != null && flags.isScalar()) {
      throw flags.failure("must be a list with one argument each, as in [\"-DTILE=4\", \"-O3\"]");
    }
    return flags == null
        ? List.of()
        : flags.elements(Step.MAX_ARGUMENTS).stream().map(Json::text).toList();
  }

  private static String arch(String name) {
    String lower = name.strip().toLowerCase(Locale.ROOT);
    if (!lower.matches("(sm|compute)_\\d{2,3}[af]?")) {
      throw new BadInputException(Text.quote(name) + " is not an architecture such as sm_80");
    }
    return lower;
  }

  public boolean hasCalls() {
    return steps.stream().anyMatch(Step::isCall);
  }

  /** The files of code that the launches name, each once. */
  public List<Code> codes() {
    return steps.stream().map(Step::code).distinct().toList();
  }

  public BufferRule rule(String buffer) {
    return rules.getOrDefault(buffer, BufferRule.DEFAULT);
  }

  public Optional<Long> scratchBytes(String buffer, Variables at) {
    String place = path + ": buffers." + buffer + ".bytes";
    Optional<Long> bytes =
        Optional.ofNullable(rule(buffer).bytes())
            .map(size -> Failures.at(place, () -> size.evaluate(at)));
    if (bytes.orElse(0L) < 0) {
      throw Failures.bad(place, "is " + bytes.orElseThrow());
    }
    return bytes;
  }

  /** The buffers that some claimed product lacks, and for which it passes a null pointer. */
  public Set<String> optionalBuffers() {
    var lacking = new TreeSet<String>();
    var names = new TreeSet<>(Operand.NAMES);
    claim
        .computes()
        .forEach(each -> Operand.of(each, SMALLEST, 1).forEach(one -> names.add(one.name())));
    for (Computes computes : claim.computes()) {
      List<String> present = Operand.of(computes, SMALLEST, 1).stream().map(Operand::name).toList();
      names.stream().filter(name -> !present.contains(name)).forEach(lacking::add);
    }
    return lacking;
  }

  /** Refuses buffers and arguments that do not go with {@code computes}. */
  public void checkAgainstClaim() {
    if (claim.computes().isEmpty()) {
      throw Failures.bad(
          path, "'computes' is missing, so there is nothing to hold the kernel against");
    }
    var elementBytes = new TreeMap<String, Integer>();
    for (Computes computes : claim.computes()) {
      Operand.of(computes, SMALLEST, 1)
          .forEach(
              operand -> elementBytes.merge(operand.name(), operand.elementBytes(), Math::max));
    }
    rules.forEach(
        (name, rule) ->
            Failures.check(path + ": buffers." + name, () -> checkRule(name, rule, elementBytes)));
    var known = new TreeSet<>(elementBytes.keySet());
    known.addAll(rules.keySet());
    var unused = new TreeSet<>(known);
    // A kernel may have the usual table built in.
    unused.remove("quant_map");
    var names = new HashSet<>(List.of("B", "E", "BITS", "GROUP", "CALL"));
    Stream.concat(Operand.NAMES.stream(), elementBytes.keySet().stream())
        .forEach(name -> names.add(name + ".pitch"));
    for (Step step : steps) {
      if (concurrent && step.isCall() && !step.once() && !step.takesStream()) {
        throw Failures.bad(
            step.place() + "args", "calls can overlap only if the function is given 'stream'");
      }
      for (String buffer : step.buffers()) {
        if (!known.contains(buffer)) {
          throw Failures.bad(
              step.place() + "args",
              Operand.NAMES.contains(buffer)
                  ? "'computes' gives the product no '"
                      + buffer
                      + "'; pass 'u64:0' for a null pointer"
                  : Step.noBuffer(buffer, known));
        }
        unused.remove(buffer);
      }
      step.formulas().forEach(formula -> Failures.check(path, () -> formula.allowOnly(names)));
    }
    if (!unused.isEmpty()) {
      throw Failures.bad(path, "args: the kernel is never given " + Text.quote(unused.first()));
    }
  }

  private void checkRule(String name, BufferRule rule, Map<String, Integer> elementBytes) {
    boolean scratch = !Operand.NAMES.contains(name) && !elementBytes.containsKey(name);
    if (scratch == (rule.bytes() == null)) {
      throw new BadInputException(
          scratch ? "a scratch buffer needs 'bytes'" : "only scratch takes 'bytes'");
    }
    if (!scratch && !elementBytes.containsKey(name)) {
      throw new BadInputException("'computes' gives the product no such buffer");
    }
    if (rule.init() != BufferRule.Init.UNWRITTEN && !scratch && !name.equals("y")) {
      throw new BadInputException("only scratch and y take 'init'");
    }
    if (rule.shared() && !scratch) {
      throw new BadInputException("only scratch takes 'shared'");
    }
    if (rule.isPitched() && (scratch || Operand.VECTORS.contains(name))) {
      throw new BadInputException("has no rows, so it takes no pitch");
    }
    if (rule.align() < elementBytes.getOrDefault(name, 1)) {
      throw new BadInputException("align is " + rule.align() + ", less than one element");
    }
    boolean told =
        steps.stream()
            .flatMap(step -> step.formulas().stream())
            .anyMatch(f -> f.names().contains(name + ".pitch"));
    if (rule.pitchMultiple() > 0 && !told) {
      throw new BadInputException(
          "no launch passes '" + name + ".pitch', so the kernel cannot know it");
    }
  }
}
