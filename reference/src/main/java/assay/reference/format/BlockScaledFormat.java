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
import java.util.Locale;
import java.util.Map;

/** A byte for each weight, times a scale for each {@code group} terms of {@code groupRows} rows. */
public record BlockScaledFormat(Codes codes, int group, int groupRows) implements CheckpointFormat {
  /** What a byte is. */
  public enum Codes {
    /** OCP's E4M3. */
    FP8,
    INT8
  }

  public BlockScaledFormat {
    Checks.dimension("group", group);
    Checks.dimension("group_rows", groupRows);
  }

  static Family family() {
    return CheckpointWeights.family(
        List.of(
            new BlockScaledFormat(Codes.FP8, 128, 128),
            new BlockScaledFormat(Codes.FP8, WHOLE, 1),
            new BlockScaledFormat(Codes.FP8, WHOLE, WHOLE),
            new BlockScaledFormat(Codes.INT8, WHOLE, 1),
            new BlockScaledFormat(Codes.INT8, 32, 4)),
        List.of("group_rows"),
        (id, settings, _) ->
            new BlockScaledFormat(
                Codes.valueOf(id.toUpperCase(Locale.ROOT)),
                settings.group(id),
                settings.span("group_rows", "N").orElse(1)));
  }

  @Override
  public String id() {
    return codes.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public int bits() {
    return Byte.SIZE;
  }

  @Override
  public Map<String, Object> options() {
    Map<String, Object> options = CheckpointFormat.super.options();
    options.put("group_rows", groupRows == WHOLE ? "N" : groupRows);
    return options;
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    Part weight =
        codes == Codes.FP8
            ? Layout.NK.part(
                "weight",
                DType.U8,
                Role.CODE,
                new Encoding.E4m3(Encoding.E4m3.LastCode.NAN),
                n,
                k,
                1)
            : Layout.NK.part(
                "weight", DType.I8, Role.CODE, Encoding.Integers.signed(Byte.SIZE), n, k, 1);
    var reals = new Encoding.Floats(floats);
    int groups = Math.ceilDiv(k, group);
    Storage storage =
        Storage.at(reals.bits(), (line, i) -> (line / groupRows * groups + i) * reals.bits());
    return List.of(
        weight,
        Part.of(
            "scales",
            floats.dtype(),
            Shape.of(Math.ceilDiv(n, groupRows), groups),
            groupRows == 1
                ? Columns.ROW_EACH
                : groupRows == WHOLE ? Columns.NOWHERE : Columns.MINGLED,
            Field.of(Role.SCALE, reals, n, k, group, storage)));
  }

  @Override
  public String toString() {
    Map<String, Object> options = options();
    return id()
        + " g"
        + options.get("group")
        + (groupRows == 1 ? "" : "x" + options.get("group_rows"));
  }
}
