package assay.cli.profile;

import assay.cli.profile.ProfileWeights.Size;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The sizes of a published decoder, as its config.json gives them. */
record DecoderPreset(
    String name, int layers, int hidden, int queries, int keys, int intermediate, int vocabulary) {

  static final List<DecoderPreset> ALL =
      List.of(
          new DecoderPreset("qwen3-0.6b", 28, 1024, 2048, 1024, 3072, 151_936),
          new DecoderPreset("qwen3-4b", 36, 2560, 4096, 1024, 9728, 151_936),
          new DecoderPreset("qwen3-8b", 36, 4096, 4096, 1024, 12_288, 151_936));

  static Optional<DecoderPreset> named(String name) {
    return ALL.stream().filter(preset -> preset.name.equalsIgnoreCase(name)).findFirst();
  }

  /** In each layer q, k, v, o, gate, up and down; then the head. */
  List<Size> sizes() {
    var key = new Size(hidden, keys);
    var up = new Size(hidden, intermediate);
    var sizes = new ArrayList<Size>();
    for (int layer = 0; layer < layers; layer++) {
      sizes.addAll(List.of(new Size(hidden, queries), key, key, new Size(queries, hidden)));
      sizes.addAll(List.of(up, up, new Size(intermediate, hidden)));
    }
    sizes.add(new Size(hidden, vocabulary));
    return sizes;
  }

  /** Products of one size share their seeded weights. */
  List<Product> products(Format format, FloatType type) {
    Map<Size, Product> seeded = new HashMap<>();
    return sizes().stream()
        .map(
            size ->
                seeded.computeIfAbsent(size, _ -> ProfileWeights.product(format, type, size, 1)))
        .toList();
  }
}
