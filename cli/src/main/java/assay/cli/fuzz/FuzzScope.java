package assay.cli.fuzz;

import assay.cli.options.ContractChoice;
import assay.cli.options.FormatChoice;
import assay.cli.output.Json;
import assay.files.Claim;
import assay.files.Computes;
import assay.golden.fuzz.Fuzzer;
import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that narrow what is fuzzed, or change its contract. */
final class FuzzScope {
  @Mixin FormatChoice formats = new FormatChoice();

  @Option(names = "--dtype", paramLabel = "T", split = ",", description = "f16, bf16 or f32.")
  List<FloatType> types = new ArrayList<>();

  @Mixin ContractChoice contracts = new ContractChoice();

  @Option(
      names = "--requires",
      paramLabel = "EXPR",
      description = "Only shapes for which this is true.")
  List<String> requires = new ArrayList<>();

  @Option(
      names = "--max-m",
      paramLabel = "M",
      description = "The largest M (default: as claimed, or 64).")
  @Nullable Integer maxM;

  @Option(
      names = "--max-k",
      paramLabel = "K",
      description = "The largest K (default: as claimed, or 65536).")
  @Nullable Integer maxK;

  @Option(
      names = "--max-n",
      paramLabel = "N",
      description = "The largest N (default: as claimed, or 262144).")
  @Nullable Integer maxN;

  boolean changesContract() {
    return !contractFlags().isEmpty();
  }

  /** What of {@code claim} these options leave. */
  Claim narrow(Claim claim) {
    List<Computes> claimed = claim.computes().isEmpty() ? stated() : claim.computes();
    List<Computes> kept =
        claimed.stream()
            .filter(this::keeps)
            .map(each -> each.withContract(contracts.over(each.contract())))
            .toList();
    if (kept.isEmpty()) {
      throw new BadInputException(
          "nothing that is claimed, such as '"
              + claimed.getFirst()
              + "', has that --format, --dtype, --bits, --group and --zero-points");
    }
    Claim narrowed =
        claim
            .withComputes(kept)
            .withLimits(
                Objects.requireNonNullElse(maxM, claim.maxM()),
                Objects.requireNonNullElse(maxK, claim.maxK()),
                Objects.requireNonNullElse(maxN, claim.maxN()));
    for (String condition : requires) {
      narrowed = narrowed.requiring(condition);
    }
    String filters = "the claim and the other options";
    FormatChoice.checkEach("--dtype", types, kept, Computes::type, filters);
    formats.checkEachIsAmong(kept.stream().map(Computes::format).toList(), filters);
    checkHaveShapes(narrowed);
    return narrowed;
  }

  private void checkHaveShapes(Claim claim) {
    for (String id : formats.ids) {
      if (claim.computes().stream()
          .map(Computes::format)
          .filter(format -> format.id().equalsIgnoreCase(id))
          .distinct()
          .noneMatch(format -> Fuzzer.hasShapes(claim, format))) {
        throw new BadInputException(
            "--format " + id + ": no shape of it meets the limits and what is required");
      }
    }
  }

  private boolean keeps(Computes computes) {
    Format format = computes.format();
    return (formats.ids.isEmpty() || formats.ids.stream().anyMatch(format.id()::equalsIgnoreCase))
        && allows(types, computes.type())
        && allows(formats.bits, format.bits())
        && allows(formats.groups, format.group())
        && allows(formats.zeroPoints, FormatChoice.zeroPointsOf(format));
  }

  private static <T> boolean allows(List<T> choices, T value) {
    return choices.isEmpty() || choices.contains(value);
  }

  /** The claim that the options make for a worker that made none. */
  private List<Computes> stated() {
    if (formats.ids.isEmpty() || types.isEmpty()) {
      throw new BadInputException(
          "the worker does not say what it computes, so give --format and --dtype");
    }
    var computes = new Json();
    lists().forEach((key, values) -> computes.put(key, values.isEmpty() ? null : values));
    return Claim.parse(new Json().put("computes", computes).toString()).computes();
  }

  private Map<String, List<?>> lists() {
    var lists = new LinkedHashMap<String, List<?>>();
    lists.put("format", formats.ids);
    lists.put("dtype", types);
    lists.put("bits", formats.bits);
    lists.put("group", formats.groups);
    lists.put("zero-points", formats.zeroPoints);
    return lists;
  }

  private List<String> contractFlags() {
    var flags = new ArrayList<String>();
    contracts.fields().forEach((key, value) -> add(flags, key.replace('_', '-'), value));
    return flags;
  }

  /** The options that a replay needs to see the same claim. */
  List<String> flags() {
    List<String> flags = contractFlags();
    lists()
        .forEach(
            (key, values) ->
                add(
                    flags,
                    key,
                    values.isEmpty()
                        ? null
                        : values.stream().map(String::valueOf).collect(Collectors.joining(","))));
    add(flags, "max-m", maxM);
    add(flags, "max-k", maxK);
    add(flags, "max-n", maxN);
    return flags;
  }

  private static void add(List<String> flags, String name, @Nullable Object value) {
    if (value != null) {
      flags.addAll(List.of("--" + name, value.toString()));
    }
  }
}
