package assay.files.internal.products;

import assay.files.io.Failures;
import assay.files.io.Json;
import assay.reference.FloatType;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.Weights;
import assay.reference.format.part.Parts;
import java.util.Optional;

/** MLX's three quantization settings, as config.json and a case's metadata give them. */
public final class MlxFormats {
  private MlxFormats() {}

  /** A missing mode is affine, and missing sizes are the mode's defaults. */
  public static MlxFormat read(Json settings, Layout layout) {
    MlxFormat.Mode mode =
        settings
            .find("mode")
            .map(name -> name.as(MlxFormat.Mode::parse))
            .orElse(MlxFormat.Mode.AFFINE);
    int bits = settings.find("bits").map(Json::toInt).orElse(mode.defaultBits());
    int group = settings.find("group_size").map(Json::toInt).orElse(mode.defaultGroup());
    return Failures.at(settings, () -> new MlxFormat(mode, bits, group, layout));
  }

  /** The type of an affine format's scales and biases together; none for the other modes. */
  public static Optional<FloatType> floatType(Weights weights) {
    Parts parts = weights.parts();
    return Optional.ofNullable(parts.find("biases"))
        .map(biases -> parts.require("scales").floatType().promote(biases.floatType()));
  }
}
