package assay.files.internal.cases;

import assay.files.Entry;
import assay.files.Example;
import assay.files.internal.products.Contents;
import assay.files.internal.products.MlxFormats;
import assay.files.internal.products.Products;
import assay.files.internal.safetensors.CaseKeys;
import assay.files.internal.safetensors.Container;
import assay.files.internal.safetensors.StoredTensor;
import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Json;
import assay.files.io.JsonSettings;
import assay.files.io.Limits;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Formats;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.Quantizers;
import assay.reference.format.Weights;
import assay.reference.format.part.Parts;
import assay.reference.support.Text;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a case that Assay wrote, or one that follows MLX's names and rules. */
public final class CaseReader {
  private static final List<String> OPS =
      List.of(
          "quantized_matmul", "gather_qmm", "matmul", "gather_matmul", "quantize", "dequantize");
  private static final List<String> QUANTIZED =
      List.of("weight", "scales", "biases", "dequantized");

  private final Container file;
  private final Json metadata;
  private final String name;
  private final boolean isOwn;

  private CaseReader(Container file, String name) {
    this.file = file;
    this.name = name;
    metadata = Json.of(file.metadata(), "metadata");
    isOwn = file.metadata().containsKey(CaseKeys.VERSION);
  }

  public static boolean matches(Container file) {
    return file.metadata().containsKey(CaseKeys.VERSION)
        || file.metadata().containsKey("op")
        || file.tensors().keySet().containsAll(List.of("x", "weight"));
  }

  public static Contents read(Path path, Container file) {
    String name = Text.printable(Folders.name(path).replaceFirst("\\.safetensors$", ""));
    var reader = new CaseReader(file, name);
    Failures.check(
        path,
        () ->
            reader
                .metadata
                .find(CaseKeys.VERSION)
                .ifPresent(v -> v.checkVersion(CaseKeys.NEWEST_VERSION)));
    Entry entry = Products.entry(name, path.toString(), () -> reader.entry(path));
    var tensors = new LinkedHashMap<String, Tensor>();
    for (StoredTensor stored : file.tensors().values()) {
      if (stored.isSupported() && !CaseKeys.TENSORS.contains(stored.name())) {
        tensors.put(stored.name(), stored.tensor());
      }
    }
    var extras = new LinkedHashMap<>(file.metadata());
    extras.keySet().removeAll(CaseKeys.METADATA);
    if (entry instanceof Entry.Matmul matmul) {
      Weights weights = matmul.product().weights();
      tensors.keySet().removeAll(weights.parts().byName().keySet());
      extras.keySet().removeAll(weights.attributes().keySet());
    }
    return new Contents(
        List.of(entry),
        true,
        Collections.unmodifiableMap(tensors),
        Collections.unmodifiableMap(extras));
  }

  private Entry entry(Path path) {
    String op = metadata.find("op").map(word -> word.oneOf(OPS.toArray(String[]::new))).orElse("");
    boolean indexed = has("lhs_indices") || has("rhs_indices");
    return switch (op) {
      case "quantize" -> quantize(path);
      case "dequantize" -> dequantize();
      case "matmul", "quantized_matmul" -> {
        if (indexed) {
          throw new BadInputException(
              "op is " + op + ", which takes no lhs_indices or rhs_indices");
        }
        yield matmul(false);
      }
      default -> matmul(indexed);
    };
  }

  private Entry matmul(boolean gathered) {
    Tensor x = file.require("x");
    if (x.dtype() == DType.F64 || file.require("weight").dtype() == DType.F64) {
      throw new CannotCheckException("f64 products are not supported");
    }
    if (FloatType.of(x.dtype()).isEmpty() || x.shape().rank() == 0) {
      throw new BadInputException("x must be an array of f16, bf16 or f32, but is " + x);
    }
    Weights weights = weights(x.shape().size(-1));
    if (!isOwn && weights.format().operation(false).equals("quantized_matmul")) {
      x = x.convert(MlxFormats.floatType(weights).orElse(x.floatType()).promote(x.floatType()));
      if (!gathered && x.shape().rank() <= 2 && weights.batch().count() > 1) {
        throw new BadInputException(
            "x is %s and the weights are a batch %s, but MLX broadcasts only an x of rank 3 or more"
                .formatted(x, weights.batch()));
      }
    }
    Product product = Product.of(weights, x.floatType()).withAlpha(factor("alpha"));
    if (has("bias")) {
      product = Products.withBias(product, file.require("bias"), factor("beta"));
    }
    Input natural = gathered ? gather(weights, x) : Products.input(weights, x);
    Input input =
        metadata.find("output_shape").map(CaseReader::shape).map(natural::reshaped).orElse(natural);
    product.check(input);
    var outputs = new LinkedHashMap<String, Tensor>();
    stored(CaseKeys.OUTPUTS)
        .forEach((key, y) -> outputs.put(key, Products.output(key, y, input.outputShape())));
    return new Entry.Matmul(
        name, product, List.of(new Example(input, Collections.unmodifiableMap(outputs))));
  }

  private Input gather(Weights weights, Tensor x) {
    return has("rhs_indices") && metadata.find(CaseKeys.ABSENT).isPresent()
        ? Input.gatherSome(weights, x, optional("lhs_indices"), file.require("rhs_indices"))
        : Products.gather(weights, x, optional("lhs_indices"), optional("rhs_indices"));
  }

  private Weights weights(long k) {
    String mode =
        metadata
            .find("mode")
            .map(word -> word.oneOf(Formats.ids().toArray(String[]::new)))
            .orElse(has("scales") ? "affine" : "dense");
    return Formats.restore(mode, JsonSettings.of(metadata), parts(mode), k);
  }

  private Parts parts(String mode) {
    Parts parts = Parts.NONE;
    for (String part : Formats.partNames(mode)) {
      parts =
          parts.with(part, file.find(part).map(stored -> unflattened(part, stored)).orElse(null));
    }
    return parts;
  }

  /** Integers below a byte are stored as flat bytes. */
  private Tensor unflattened(String part, Tensor stored) {
    return metadata
        .find(part + "_shape")
        .map(
            shape ->
                new Tensor(
                    metadata.require("codes_type").oneOf(DType.values()),
                    shape(shape),
                    stored.data()))
        .orElse(stored);
  }

  private MlxWeights mlx() {
    String mode = MlxFormats.read(metadata, layout()).id();
    return (MlxWeights) Formats.restore(mode, JsonSettings.of(metadata), parts(mode), 0);
  }

  private Entry quantize(Path path) {
    Tensor w = file.require("w");
    MlxFormat format = MlxFormats.read(metadata, layout());
    Float global = MlxWeights.globalScaleIn(parts(format.id()));
    if (w.shape().rank() < 2 || FloatType.of(w.dtype()).isEmpty()) {
      throw new BadInputException("w must be a matrix of f16, bf16 or f32, but is " + w);
    }
    Shape codes = Failures.at("w", () -> format.codesShape(w.shape()));
    if (has("weight")) {
      Shape stored = mlx().codes().shape();
      if (!stored.equals(codes)) {
        throw new BadInputException("weight has shape " + stored + ", but w gives " + codes);
      }
    }
    FloatType type = dequantizedType(w.shape(), w.floatType());
    Supplier<Map<String, Tensor>> compute =
        () -> {
          MlxWeights weights =
              global == null ? Quantizers.mlx(w, format) : Quantizers.mlx(w, format, global);
          var results = new LinkedHashMap<>(weights.parts().byName());
          results.keySet().retainAll(QUANTIZED);
          results.put("dequantized", weights.dequantize(type));
          return results;
        };
    return new Entry.Conversion(
        name, "quantize", () -> Failures.at(path, compute), stored(QUANTIZED));
  }

  private Entry dequantize() {
    MlxWeights weights = mlx();
    FloatType usual =
        metadata
            .find("dtype")
            .map(word -> word.as(FloatType::parse))
            .or(() -> MlxFormats.floatType(weights))
            .orElse(FloatType.BF16);
    FloatType type = dequantizedType(weights.shape(), usual);
    return new Entry.Conversion(
        name,
        "dequantize",
        () -> Map.of("dequantized", weights.dequantize(type)),
        stored(List.of("dequantized")));
  }

  /** The stored result's type. Without one it is fp32 under a global scale, as on MLX's CPU. */
  private FloatType dequantizedType(Shape shape, FloatType usual) {
    Tensor stored = optional("dequantized");
    if (stored == null) {
      return has("global_scale") ? FloatType.F32 : usual;
    }
    if (!stored.shape().equals(shape)) {
      throw new BadInputException(
          "dequantized is " + stored + ", but the weights have shape " + shape);
    }
    return Failures.at("dequantized", stored::floatType);
  }

  private Map<String, Tensor> stored(List<String> keys) {
    var stored = new LinkedHashMap<String, Tensor>();
    keys.forEach(key -> file.find(key).ifPresent(tensor -> stored.put(key, tensor)));
    return Collections.unmodifiableMap(stored);
  }

  private static Shape shape(Json list) {
    return Shape.of(
        list.as(
            text ->
                Json.parse(text).elements(Limits.MAX_RANK).stream()
                    .mapToLong(Json::toLong)
                    .toArray()));
  }

  private Layout layout() {
    return metadata.find("transpose").map(Json::toBoolean).orElse(true) ? Layout.NK : Layout.KN;
  }

  private float factor(String key) {
    return metadata.find(key).map(Json::toFloat).orElse(1f);
  }

  private boolean has(String tensor) {
    return file.tensors().containsKey(tensor);
  }

  private @Nullable Tensor optional(String tensor) {
    return file.find(tensor).orElse(null);
  }
}
