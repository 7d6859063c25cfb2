package assay.reference.format;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Part.Columns;
import assay.reference.format.part.Role;
import java.util.List;

/** The NVFP4 of compressed-tensors: E2M1, times an E4M3 that is divided by a global scale. */
public record CtNvfp4Format() implements CheckpointFormat {
  private static final Encoding E2M1 = Encoding.Codebook.of(16, SmallFloats::e2m1);

  static Family family() {
    return CheckpointWeights.family(
        List.of(new CtNvfp4Format()), List.of(), (_, _, _) -> new CtNvfp4Format());
  }

  @Override
  public String id() {
    return "ct-nvfp4";
  }

  @Override
  public int bits() {
    return 4;
  }

  @Override
  public int group() {
    return 16;
  }

  @Override
  public int kStep() {
    return group();
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    Field codes = Field.inRows(Role.CODE, E2M1, n, k, 1);
    var scales = new Encoding.E4m3(Encoding.E4m3.LastCode.NAN);
    return List.of(
        Part.of("weight", DType.U8, Shape.of(n, k / 2), Columns.ROW_EACH, codes),
        Layout.NK.part("scales", DType.U8, Role.SCALE, scales, n, k, group()),
        Part.floats("global_scale", Role.SCALE_DIVISOR, 1, k));
  }

  @Override
  public String toString() {
    return id();
  }
}
