package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Part;
import assay.reference.format.part.Part.Columns;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The tensors of a {@link CheckpointFormat}, under the names of its parts. */
public record CheckpointWeights(CheckpointFormat format, Shape batch, int n, int k, Parts parts)
    implements Weights {

  public CheckpointWeights {
    Checks.dimension("N", n);
    Checks.dimension("K", k);
    Checks.matrices("the weights", batch.append(n, k));
    if (k % format.kStep() != 0 || n % format.nStep() != 0) {
      throw new BadInputException(
          "%s needs K a multiple of %s and N of %s, but K = %s and N = %s"
              .formatted(format, format.kStep(), format.nStep(), k, n));
    }
    Parts declared = Parts.NONE;
    for (Part part : format.parts(scaleType(parts), n, k)) {
      Tensor tensor = parts.require(part.name());
      Checks.dtype(part.name(), tensor, part.dtype());
      Checks.shape(part.name(), tensor.shape(), batch.append(part.shape().toArray()));
      Role role = part.fields().getFirst().role();
      if (role == Role.GROUP_INDEX) {
        Checks.groupIndex(tensor, tensor.count(), Math.ceilDiv(k, format.group()));
      } else if (role.tabulates().isPresent()) {
        Checks.finite(part.name(), tensor);
      }
      declared = declared.with(part.name(), tensor);
    }
    for (String name : parts.byName().keySet()) {
      if (declared.find(name) == null) {
        throw new BadInputException(format + " takes no tensor '" + name + "'");
      }
    }
    parts = declared;
  }

  /** A family whose cases hold the same keys as its claims. */
  static Family family(List<? extends Format> usual, List<String> keys, Family.Parser parser) {
    return new Family(
        usual,
        keys,
        parser,
        (id, settings, parts, k) -> {
          Format format = parser.parse(id, settings, FloatType.F32);
          Tensor codes = parts.require("weight");
          Shape shape = codes.shape();
          if (shape.rank() < 2 || shape.count() == 0) {
            throw new BadInputException("weight is " + codes + ", which is not a matrix");
          }
          int terms = Checks.dimension("K", k);
          long bits = shape.size(-2) * shape.size(-1) * codes.dtype().bits();
          long n =
              format.parts(FloatType.F32, format.nStep(), terms).getFirst().columns()
                      == Columns.ROW_EACH
                  ? shape.size(-2)
                  : bits / (k * format.bits());
          int outputs = settings.number("outputs").orElseGet(() -> Checks.dimension("N", n));
          return format.weights(shape.dropLast(2), outputs, terms, parts);
        });
  }

  private static FloatType scaleType(Parts parts) {
    return FloatType.of(parts.require("scales").dtype()).orElse(FloatType.F32);
  }

  /** The {@code floats} of {@link Format#parts}. */
  public FloatType scaleType() {
    return scaleType(parts);
  }

  @Override
  public Shape shape() {
    return format.layout().shape(batch, n, k);
  }

  @Override
  public Map<String, String> attributes() {
    var attributes = new LinkedHashMap<String, String>();
    format
        .options()
        .forEach(
            (key, value) ->
                attributes.put(key.equals("group") ? "group_size" : key, value.toString()));
    attributes.put("outputs", Integer.toString(n));
    return attributes;
  }
}
