package assay.files.internal.checkpoint;

import assay.files.Entry;
import assay.files.internal.products.MlxFormats;
import assay.files.internal.products.Products;
import assay.files.internal.safetensors.StoredTensor;
import assay.files.io.Failures;
import assay.reference.ActivationPrecision;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the products among a checkpoint's tensors, by their names. */
final class Modules {
  /** Tensors that describe a quantized weight, in MLX's scheme and in foreign ones. */
  private static final Pattern COMPANION =
      Pattern.compile(
          "(?s)(.*[._])?(scales?|biases|qzeros|zeros?|g_idx|scale_inv|scale_2|zero_point|weight_shape"
              + "|absmax|quant_map|SCB)|.*\\.quant_state\\..*");

  private static final Pattern WEIGHT =
      Pattern.compile("(?s)(?:(.*)\\.)?(weight|q_?weight|weight_packed|W_q)");
  private static final Pattern TABLE =
      Pattern.compile("(?s)(.*[._])?(position_ids|token_type_ids|position_index|mask|bias)");
  private static final String BLOCKS = "_blocks";

  private final Map<String, StoredTensor> tensors;
  private final Config config;
  private final boolean partial;
  private final Orientations orientations;

  /** {@code partial} says that the tensors are one shard of several. */
  Modules(Map<String, StoredTensor> tensors, Config config, boolean partial, boolean savedByMlx) {
    this.tensors = tensors;
    this.config = config;
    this.partial = partial;
    orientations = new Orientations(tensors, config, savedByMlx);
  }

  List<Entry> entries() {
    var entries = new ArrayList<Entry>();
    for (String name : tensors.keySet().stream().sorted(Text::compareNaturally).toList()) {
      StoredTensor tensor = Objects.requireNonNull(tensors.get(name));
      if (COMPANION.matcher(name).matches()) {
        checkHasWeight(tensor);
      } else {
        Matcher weight = WEIGHT.matcher(name);
        String prefix = weight.matches() ? name.substring(0, weight.start(2)) : name + "_";
        if (isProduct(tensor, prefix, weight.matches())) {
          String module = prefix.isEmpty() ? name : prefix.substring(0, prefix.length() - 1);
          String label = Text.printable(module);
          var layer = new Layer(tensor, prefix, tensors, partial);
          entries.add(Products.entry(label, label, () -> matmul(label, module, layer)));
        }
      }
    }
    return entries;
  }

  /** A foreign scheme's settings may look like overrides, so they count only with MLX's codes. */
  void checkOverrides() {
    if (tensors.values().stream().anyMatch(tensor -> tensor.is(DType.U32))) {
      config.checkOverrides(tensors.keySet());
    }
  }

  private void checkHasWeight(StoredTensor companion) {
    String name = companion.name();
    if (name.endsWith(".scales")
        && companion.shape().rank() >= 2
        && config.format().isPresent()
        && !partial) {
      String weight = name.replaceFirst("scales$", "weight");
      if (!tensors.containsKey(weight)) {
        throw new BadInputException(
            "tensor " + Text.quote(weight) + " is missing, though its scales are there");
      }
    }
  }

  private boolean isProduct(StoredTensor tensor, String prefix, boolean namedWeight) {
    if (namedWeight && tensors.containsKey(prefix + "scales")) {
      return true;
    }
    if (isBlocks(tensor)) {
      return true;
    }
    // MLX puts a convolution's window in the middle, so only its bias tells it from experts.
    StoredTensor bias = tensors.get(prefix + "bias");
    Shape shape = tensor.shape();
    if (bias != null
        && shape.rank() == 3
        && shape.size(0) != shape.size(1)
        && bias.shape().equals(shape.dropLast(2))) {
      return false;
    }
    boolean integers = tensor.isSupported() && !tensor.tensor().dtype().isFloat();
    // A foreign scheme may give its codes any name and rank, and they must not go unmentioned.
    if (integers && !(namedWeight && config.scheme().method().isEmpty())) {
      return shape.rank() >= 2 && !TABLE.matcher(tensor.name()).matches();
    }
    return Products.isMatrix(tensor.name(), shape);
  }

  private static boolean isBlocks(StoredTensor tensor) {
    return tensor.name().endsWith(BLOCKS) && tensor.is(DType.U8);
  }

  private @Nullable StoredTensor bias(StoredTensor weight, String prefix) {
    return tensors.get(
        isBlocks(weight) ? weight.name().replaceFirst(BLOCKS + "$", "_bias") : prefix + "bias");
  }

  /** Without its bias. */
  private Product product(StoredTensor weight, String module, String prefix) {
    if (isBlocks(weight)) {
      return blocks(weight);
    }
    if (weight.is(DType.U32) && weight.name().equals(prefix + "weight")) {
      return mlx(weight, module, prefix);
    }
    if (!weight.isSupported() || FloatType.of(weight.tensor().dtype()).isEmpty()) {
      throw new CannotCheckException(foreign(weight) + " are not supported");
    }
    if (tensors.containsKey(prefix + "scales")) {
      throw new BadInputException(
          "has scales, so its weight must be u32, but that is " + weight.tensor());
    }
    // Some libraries have applied such a scale already, and others have not.
    if (tensors.containsKey(prefix + "weight_scale")
        || tensors.containsKey(prefix + "weight_scale_inv")) {
      throw Scheme.unsupported(foreign(weight) + " with a scale beside them");
    }
    Tensor values = weight.tensor();
    return Product.of(new DenseWeights(values, orientations.of(weight)), values.floatType());
  }

  private String foreign(StoredTensor weight) {
    if (weight.is(DType.F64)) {
      return "f64 weights";
    }
    if (weight.type().startsWith("F8") && config.scheme().method().isEmpty()) {
      return "fp8 weights (" + weight.type() + ")";
    }
    String method = config.scheme().method();
    return switch (method) {
      case "hqq" -> "HQQ weights";
      case "" ->
          weight.name().endsWith("qweight")
              ? "AWQ and GPTQ weights without their settings"
              : weight.type() + " weights";
      default -> "weights quantized by " + Text.quote(method);
    };
  }

  private Product mlx(StoredTensor weight, String module, String prefix) {
    Tensor scales = part(prefix + "scales");
    MlxFormat format = format(module, weight.shape(), scales);
    boolean biased =
        format.mode() == MlxFormat.Mode.AFFINE || tensors.containsKey(prefix + "biases");
    Tensor biases = biased ? part(prefix + "biases") : null;
    return quantized(
        Failures.at("as " + format, () -> new MlxWeights(format, weight.tensor(), scales, biases)));
  }

  /** gpt-oss keeps MXFP4 as bytes [..., N, groups, 16], in the order in which MLX packs them. */
  private Product blocks(StoredTensor blocks) {
    Shape shape = blocks.shape();
    if (shape.rank() < 3 || shape.size(-1) != 16) {
      throw new CannotCheckException(foreign(blocks) + " are not supported");
    }
    Tensor codes =
        new Tensor(DType.U32, shape.dropLast(2).append(shape.size(-2) * 4), blocks.data());
    Tensor scales = part(blocks.name().replaceFirst(BLOCKS + "$", "_scales"));
    return quantized(new MlxWeights(MlxFormat.of(MlxFormat.Mode.MXFP4), codes, scales, null));
  }

  private Product quantized(MlxWeights weights) {
    return Product.of(
        weights, MlxFormats.floatType(weights).or(config::type).orElse(FloatType.BF16));
  }

  private MlxFormat format(String module, Shape codes, Tensor scales) {
    Optional<MlxFormat> override = config.overrides().get(module);
    if (override != null) {
      return override.orElseThrow(
          () -> new BadInputException("has scales, but config.json says that it is not quantized"));
    }
    if (config.format().isPresent()) {
      return config.format().get();
    }
    for (MlxFormat.Mode mode : MlxFormat.Mode.values()) {
      long bitsPerGroup = (long) mode.defaultBits() * mode.defaultGroup();
      if (mode != MlxFormat.Mode.AFFINE
          && scales.dtype() == DType.U8
          && scales.count() * (bitsPerGroup / Integer.SIZE) == codes.count()) {
        return MlxFormat.of(mode);
      }
    }
    throw new BadInputException(
        "is quantized, but no config.json gives 'quantization', and shapes alone do not fix bits and group_size");
  }

  private Tensor part(String name) {
    return Layer.require(tensors, name, partial).tensor();
  }

  private static Product withBias(Product product, @Nullable StoredTensor bias) {
    if (bias == null) {
      return product;
    }
    return bias.shape().equals(Shape.of(product.n()))
        ? Failures.at("bias", () -> product.withBias(bias.tensor()))
        : product.withBiasPerMatrix(bias.tensor());
  }

  private Entry matmul(String label, String module, Layer layer) {
    StoredTensor weight = layer.weight();
    // MLX keeps the quantization_config of the model that it converted.
    boolean isMlx = weight.is(DType.U32) || isBlocks(weight);
    Optional<Scheme.Reading> reading = isMlx ? Optional.empty() : config.scheme().read(layer);
    Product product =
        reading
            .map(Scheme.Reading::weights)
            .map(weights -> Product.of(weights, config.type().orElse(weights.scaleType())))
            .orElseGet(() -> product(weight, module, layer.prefix()));
    return new Entry.Matmul(
        label,
        withBias(product, bias(weight, layer.prefix())),
        List.of(),
        Text.printable(weight.name()),
        reading.flatMap(Scheme.Reading::quantizesX).or(() -> mlxQuantizesX(weight, product)));
  }

  /** mlx-lm quantizes the x of quantized linear layers, and not that of experts. */
  private Optional<Entry.CoarseX> mlxQuantizesX(StoredTensor weight, Product product) {
    return config.quantizesX() && weight.is(DType.U32) && weight.shape().rank() == 2
        ? Optional.of(coarseX(product))
        : Optional.empty();
  }

  /** MLX gives x the weights' own format, and no contract has activations of four bits. */
  private static Entry.CoarseX coarseX(Product product) {
    var mxfp8 =
        new ActivationPrecision(ActivationPrecision.Kind.E4M3, 32, ActivationPrecision.Scales.E8M0);
    return new Entry.CoarseX(
        "quantize_activations in config.json has MLX quantize x too",
        Optional.of(Contract.DEFAULT.withActivations(mxfp8).withNonFinite(Contract.NonFinite.ANY))
            .filter(_ -> product.weights().format().id().equals("mxfp8")));
  }
}
