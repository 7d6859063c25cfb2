package assay.reference.format;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Part.Columns;
import assay.reference.format.part.Role;
import assay.reference.format.part.Storage;
import java.util.List;

/** AWQ in its GEMM layout: {@code (q − z) · s}, with eight outputs' nibbles in each word. */
public record AwqFormat(int group) implements CheckpointFormat {
  private static final int BITS = 4;
  private static final int PER_WORD = Integer.SIZE / BITS;

  public AwqFormat {
    Checks.dimension("group", group);
  }

  static Family family() {
    return CheckpointWeights.family(
        List.of(new AwqFormat(128), new AwqFormat(32)),
        List.of(),
        (id, settings, _) -> new AwqFormat(settings.group(id)));
  }

  @Override
  public String id() {
    return "awq";
  }

  @Override
  public int bits() {
    return BITS;
  }

  @Override
  public Layout layout() {
    return Layout.KN;
  }

  @Override
  public int kStep() {
    return group == WHOLE ? 1 : group;
  }

  @Override
  public int nStep() {
    return PER_WORD;
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    return List.of(
        interleaved("weight", Role.CODE, n, k, 1),
        Layout.KN.scales(floats, n, k, group),
        interleaved("zero_points", Role.ZERO_POINT, n, k, group));
  }

  /** The even outputs of a word lie in its low half, and the odd ones in its high half. */
  private static Part interleaved(String name, Role role, int n, int k, int span) {
    Storage storage =
        Storage.at(
            BITS, (line, i) -> BITS * (i * n + (line & ~7) + (line & 7) / 2 + (line & 1) * 4));
    Field field = Field.of(role, Encoding.Integers.unsigned(BITS), n, k, span, storage);
    return Part.of(name, DType.I32, Shape.of(field.count(), n / PER_WORD), Columns.MINGLED, field);
  }

  @Override
  public String toString() {
    return "awq g" + options().get("group");
  }
}
