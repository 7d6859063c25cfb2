package assay.files.internal.kernel;

import assay.files.KernelFile;
import assay.files.internal.io.Failures;
import assay.files.internal.io.Json;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import java.util.List;
import java.util.Optional;

/** Reads kernel.json's {@code computes}. */
public final class Claims {
  private static final List<String> KEYS =
      List.of(
          "format",
          "dtype",
          "bits",
          "group",
          "group_size",
          "block_size",
          "zero_points",
          "bias",
          "sums",
          "weights",
          "subnormals",
          "depth");
  private static final List<String> FORMATS =
      List.of("dense", "dense-kn", "nbits", "affine", "mxfp4", "mxfp8", "nvfp4");

  private Claims() {}

  public static KernelFile.Computes read(Json computes) {
    computes.allowOnly(KEYS);
    FloatType type = computes.require("dtype").as(FloatType::parse);
    Contract contract =
        new Contract(
            computes
                .find("sums")
                .map(word -> word.as(FloatType::parse))
                .orElse(Contract.DEFAULT.sums()),
            computes
                .find("weights")
                .map(word -> word.oneOf(Contract.WeightPrecision.values()))
                .orElse(Contract.DEFAULT.weights()),
            computes
                .find("subnormals")
                .map(word -> word.oneOf(Contract.Subnormals.values()))
                .orElse(Contract.DEFAULT.subnormals()),
            computes.find("depth").map(text -> text.as(Expression::parse)).orElse(null));
    return new KernelFile.Computes(
        format(computes, type),
        type,
        computes.find("bias").map(Json::toBoolean).orElse(false),
        contract);
  }

  private static Format format(Json computes, FloatType type) {
    String id = computes.require("format").oneOf(FORMATS.toArray(String[]::new));
    Optional<Integer> bits = computes.find("bits").map(Json::toInt);
    Optional<Integer> group = computes.find("group", "group_size", "block_size").map(Json::toInt);
    NBitsFormat.ZeroPoints zeros =
        computes.find("zero_points").map(Claims::zeroPoints).orElse(NBitsFormat.ZeroPoints.NONE);
    if (zeros != NBitsFormat.ZeroPoints.NONE && !id.equals("nbits")) {
      throw computes.failure(id + " has no zero_points; only nbits does");
    }
    return Failures.at(
        computes,
        () ->
            switch (id) {
              case "dense", "dense-kn" -> {
                if (group.isPresent()
                    || bits.filter(width -> width != type.dtype().bits()).isPresent()) {
                  throw new BadInputException(id + " takes no bits or group");
                }
                yield new DenseFormat(type, id.equals("dense") ? Layout.NK : Layout.KN);
              }
              case "nbits" ->
                  new NBitsFormat(
                      bits.orElse(4),
                      group.orElseThrow(() -> new BadInputException("nbits needs 'group'")),
                      zeros);
              default -> {
                MlxFormat.Mode mode = MlxFormat.Mode.parse(id);
                yield new MlxFormat(
                    mode,
                    bits.orElse(mode.defaultBits()),
                    group.orElse(mode.defaultGroup()),
                    Layout.NK);
              }
            });
  }

  /** "false" can only mean none; "true" could mean either kind, and is refused. */
  private static NBitsFormat.ZeroPoints zeroPoints(Json word) {
    return word.text().strip().equalsIgnoreCase("false")
        ? NBitsFormat.ZeroPoints.NONE
        : word.oneOf(NBitsFormat.ZeroPoints.values());
  }
}
