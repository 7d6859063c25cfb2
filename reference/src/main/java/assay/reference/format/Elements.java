package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.LongStream;

/** The numbers that a format's codes can stand for. */
public sealed interface Elements {
  /** The largest finite magnitude. */
  double largest();

  /** Those of a format with these parts, in these tensors. */
  static Elements of(List<Part> parts, Parts tensors) {
    for (Part part : parts) {
      if (part.fields().getFirst().role() == Role.CODE_TABLE) {
        return Table.holding(tensors.require(part.name()));
      }
    }
    Encoding codes = Part.find(parts, Role.CODE).orElseThrow().encoding();
    return switch (codes) {
      case Encoding.Floats(FloatType type) -> new Floats(type);
      case Encoding.E4m3 _ -> new E4m3();
      default -> Grid.holding(codes.values().toArray(), Part.find(parts, Role.SIGN).isPresent());
    };
  }

  /** The multiples of a power of two, from {@code lowest · unit} to {@code highest · unit}. */
  record Grid(int lowest, int highest, float unit) implements Elements {
    /** The coarsest that has zero and these numbers, and if {@code mirrored} their negatives. */
    static Grid holding(double[] values, boolean mirrored) {
      double least = 0;
      double most = 0;
      double unit = 1;
      for (double value : values) {
        least = Math.min(least, mirrored ? -value : value);
        most = Math.max(most, value);
        while (value % unit != 0) {
          unit /= 2;
        }
      }
      return new Grid((int) (least / unit), (int) (most / unit), (float) unit);
    }

    static Grid unsigned(int bits) {
      return new Grid(0, (1 << bits) - 1, 1);
    }

    static Grid signed(int bits) {
      return new Grid(-(1 << (bits - 1)), (1 << (bits - 1)) - 1, 1);
    }

    @Override
    public double largest() {
      return Math.max(-lowest, highest) * (double) unit;
    }
  }

  /** Finite floats that lie on no grid. {@code least} is the smallest magnitude but zero. */
  record Table(double least, double largest) implements Elements {
    static Table holding(Tensor values) {
      DoubleSummaryStatistics sizes =
          LongStream.range(0, values.count())
              .mapToDouble(i -> Math.abs(values.getDouble(i)))
              .filter(size -> size > 0)
              .summaryStatistics();
      return new Table(sizes.getMin(), Math.max(sizes.getMax(), 0));
    }
  }

  /** The values of E4M3, with its last code read either way. */
  record E4m3() implements Elements {
    @Override
    public double largest() {
      return SmallFloats.e4m3(Byte.MAX_VALUE, SpecialCodes.MLX);
    }
  }

  /** The values of {@code type}, which have no factors. */
  record Floats(FloatType type) implements Elements {
    @Override
    public double largest() {
      return type.maxFinite();
    }
  }
}
