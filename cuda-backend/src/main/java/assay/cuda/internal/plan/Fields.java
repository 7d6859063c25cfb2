package assay.cuda.internal.plan;

import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.format.Format;
import assay.reference.format.Weights;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.List;
import java.util.Set;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** The fields of a quantized format at one shape, by their roles. Repacking goes by these. */
public record Fields(Signature signature, List<Part> parts) {
  private static final Set<Role> PER_WEIGHT = Set.of(Role.CODE, Role.SIGN);

  /** Takes floats to have the activation type, where the format leaves that open. */
  static Fields of(Signature signature) {
    return of(signature, signature.type());
  }

  /** Scales and offsets that differ in type count as f32, which holds both. */
  static Fields of(Product product) {
    Parts tensors = product.weights().parts();
    FloatType floats =
        of(product.signature()).parts.stream()
            .filter(
                part -> Set.of(Role.SCALE, Role.OFFSET).contains(part.fields().getFirst().role()))
            .flatMap(part -> FloatType.of(tensors.require(part.name()).dtype()).stream())
            .reduce((one, other) -> one == other ? one : FloatType.F32)
            .orElse(FloatType.F32);
    return of(product.signature(), floats);
  }

  private static Fields of(Signature signature, FloatType floats) {
    return new Fields(signature, signature.format().parts(floats, signature.n(), signature.k()));
  }

  public boolean has(Role role) {
    return Part.find(parts, role).isPresent();
  }

  public Field field(Role role) {
    return Part.find(parts, role).orElseThrow();
  }

  /** Null if the format has no such field. */
  public @Nullable Encoding encoding(Role role) {
    return has(role) ? field(role).encoding() : null;
  }

  /** The codes of one line of a field. */
  public int[] codes(Weights weights, Role role, long matrix, int line) {
    Field field = field(role);
    Part part = parts.stream().filter(p -> p.fields().contains(field)).findFirst().orElseThrow();
    int[] codes = field.newLine();
    part.read(weights.parts().require(part.name()), matrix, field, line, codes);
    return codes;
  }

  /** The numbers of one line of a field that has one for each code. */
  public float[] values(Weights weights, Role role, long matrix, int line) {
    Encoding encoding = field(role).encoding();
    int[] codes = codes(weights, role, matrix, line);
    float[] values = new float[codes.length];
    for (int i = 0; i < codes.length; i++) {
      values[i] = encoding.value(codes[i], 0);
    }
    return values;
  }

  /** All that the codes of a field can stand for. */
  DoubleStream numbers(Role role) {
    return field(role).encoding().values();
  }

  /** The largest power of two, up to 1, of which all sub-scales are multiples. */
  public float subScaleUnit() {
    return has(Role.SUB_SCALE) ? Alphabet.unitOf(numbers(Role.SUB_SCALE)) : 1;
  }

  /** Whether zero points vary from group to group. */
  boolean storesZeros() {
    return has(Role.ZERO_POINT) && field(Role.ZERO_POINT).encoding().bits() > 0;
  }

  /** The zero point of every weight, or 0 if they vary. */
  public int fixedZero() {
    return encoding(Role.ZERO_POINT) instanceof Encoding.Integers(int bits, _, int added)
            && bits == 0
        ? added
        : 0;
  }

  boolean hasOffsets() {
    return has(Role.OFFSET) || has(Role.SUB_OFFSET);
  }

  /** How many neighbours share all their factors, or would without {@code g_idx}. */
  int span(boolean withZeros) {
    return parts.stream()
        .flatMap(part -> part.fields().stream())
        .filter(field -> !PER_WEIGHT.contains(field.role()) && !field.role().isShared())
        .filter(field -> withZeros || field.role() != Role.ZERO_POINT)
        .mapToInt(Field::span)
        .reduce(signature.k(), Math::min);
  }

  /** Where groups run along N, a field has a line for each k, which shows if K and N differ. */
  boolean groupsRunAlongK() {
    Format format = signature.format();
    int n = format.nStep();
    List<Part> oblong = format.parts(FloatType.F32, n, (n + 1) * format.kStep());
    return Part.find(oblong, Role.CODE).orElseThrow().lines() == n;
  }
}
