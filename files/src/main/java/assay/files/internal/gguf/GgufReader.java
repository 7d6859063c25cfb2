package assay.files.internal.gguf;

import assay.files.Entry;
import assay.files.internal.gguf.GgufHeader.GgufTensor;
import assay.files.internal.products.Contents;
import assay.files.internal.products.Products;
import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Limits;
import assay.files.io.Mapped;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.support.Text;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Lists the weight matrices of a GGUF model, which may be split over several files. */
public final class GgufReader {
  private GgufReader() {}

  public static boolean matches(MemorySegment file) {
    return Mapped.hasAt(file, 0, "GGUF");
  }

  public static Contents read(Path file, MemorySegment bytes, Arena arena) {
    var limits = new Limits();
    GgufHeader given = Failures.at(file, () -> new GgufHeader(bytes, limits));
    List<Path> shards = given.shards() > 1 ? Folders.shardsOf(file) : List.of(file);
    if (shards.size() < given.shards()) {
      throw Failures.bad(
          file,
          "is one of " + given.shards() + " shards, but its name does not lead to the others");
    }
    shards.forEach(Folders::requireShard);
    var tensors = new LinkedHashMap<String, GgufTensor>();
    for (Path shard : shards) {
      GgufHeader header =
          shard.equals(file)
              ? given
              : Failures.at(shard, () -> new GgufHeader(Mapped.file(shard, arena), limits));
      for (GgufTensor tensor : header.tensors()) {
        if (tensors.put(tensor.name(), tensor) != null) {
          throw Failures.bad(shard, "tensor " + Text.quote(tensor.name()) + " is listed twice");
        }
      }
    }
    var entries = new ArrayList<Entry>();
    for (GgufTensor tensor : tensors.values()) {
      if (tensor.type().isQuantized()
          ? tensor.shape().rank() >= 2
          : Products.isMatrix(tensor.name(), tensor.shape())) {
        String name = Text.printable(tensor.name());
        entries.add(
            Products.entry(
                name, file + ": tensor " + Text.quote(name), () -> matmul(name, tensor, tensors)));
      }
    }
    return new Contents(entries, false);
  }

  private static Entry matmul(String name, GgufTensor weight, Map<String, GgufTensor> tensors) {
    if (weight.type().equals(GgmlType.UNKNOWN)) {
      throw new CannotCheckException(
          "GGUF type " + weight.typeId() + " is unknown; a newer Assay may read it");
    }
    Product product =
        Product.of(weight.type().weights(weight.shape(), weight.data()), FloatType.F32);
    GgufTensor bias = tensors.get(weight.name().replaceFirst("\\.weight$", "") + ".bias");
    return new Entry.Matmul(name, bias == null ? product : withBias(product, bias), List.of());
  }

  /** Converters may give a bias more axes of size 1, so only its count is looked at. */
  private static Product withBias(Product product, GgufTensor bias) {
    FloatType type = bias.type().floatType().orElse(null);
    Shape each = product.weights().batch().append(product.n());
    long count = bias.shape().count();
    if (type == null || (count != product.n() && count != each.count())) {
      throw new CannotCheckException(
          "its bias, %s %s, is not a float for each output".formatted(bias.type(), bias.shape()));
    }
    return count == product.n()
        ? product.withBias(new Tensor(type.dtype(), Shape.of(count), bias.data()))
        : product.withBiasPerMatrix(new Tensor(type.dtype(), each, bias.data()));
  }
}
