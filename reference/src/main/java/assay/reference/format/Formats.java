package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds formats by the names that files give them. */
public final class Formats {
  private static final List<Family> FAMILIES =
      List.of(
          DenseFormat.family(),
          NBitsFormat.family(),
          MlxFormat.family(),
          QdqFormat.family(),
          GgufFormat.family(),
          GptqFormat.family(),
          AwqFormat.family(),
          BlockScaledFormat.family(),
          CtIntFormat.family(),
          CtNvfp4Format.family(),
          BnbFormat.family());

  static final List<Format> ALL =
      FAMILIES.stream().<Format>flatMap(family -> family.usual().stream()).toList();

  private Formats() {}

  public static List<String> ids() {
    return ALL.stream().map(Format::id).distinct().toList();
  }

  /** The tensors that weights of this id may have, and those that every case reserves. */
  public static List<String> partNames(String id) {
    Stream<String> own =
        ALL.stream()
            .filter(format -> format.id().equals(id))
            .flatMap(format -> format.parts(FloatType.F32, format.nStep(), format.kStep()).stream())
            .map(Part::name);
    return Stream.concat(Part.NAMES.stream(), own).distinct().toList();
  }

  /** The keys of kernel.json that choose among the formats of an id. */
  public static List<String> keys() {
    return Stream.concat(
            Stream.of("bits", "group"), FAMILIES.stream().flatMap(family -> family.keys().stream()))
        .distinct()
        .toList();
  }

  /**
   * The format that a claim names. A key that it has no use for is refused, unless it says what is
   * so anyway.
   *
   * @param given the keys that the claim sets, other than to {@code false} or {@code none}
   */
  public static Format parse(String id, Settings settings, Set<String> given, FloatType type) {
    Family family = familyOf(id);
    for (String key : given) {
      if (!key.equals("bits") && !key.equals("group") && !family.keys().contains(key)) {
        throw new BadInputException(id + " has no " + key + "; that is for " + takersOf(key));
      }
    }
    Format format = family.parser().parse(id, settings, type);
    boolean fits =
        settings.number("bits").orElse(format.bits()) == format.bits()
            && settings.span("group", "K").orElse(format.group()) == format.group();
    if (!fits) {
      throw new BadInputException(id + " takes no bits or group");
    }
    return format;
  }

  /**
   * The weights of a case, whose x has {@code k} terms. Refuses a tensor that they would leave out.
   */
  public static Weights restore(String id, Settings settings, Parts parts, long k) {
    Weights weights = familyOf(id).restorer().restore(id, settings, parts, k);
    for (String name : parts.byName().keySet()) {
      if (weights.parts().find(name) == null) {
        throw new BadInputException("mode is " + id + ", which takes no tensor '" + name + "'");
      }
    }
    return weights;
  }

  private static Family familyOf(String id) {
    return FAMILIES.stream()
        .filter(family -> family.usual().stream().anyMatch(format -> format.id().equals(id)))
        .findFirst()
        .orElseThrow(
            () ->
                new BadInputException(
                    "unknown format '" + id + "': choose from " + String.join(", ", ids())));
  }

  private static String takersOf(String key) {
    return ids().stream()
        .filter(id -> familyOf(id).keys().contains(key))
        .collect(Collectors.joining(", "));
  }
}
