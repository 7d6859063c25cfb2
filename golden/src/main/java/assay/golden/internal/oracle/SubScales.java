package assay.golden.internal.oracle;

import assay.reference.FloatType;
import assay.reference.format.Format;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What follows from scales of two levels. A kernel may sum with a group's factor as an integer, and
 * apply its unit and the block's factor last, as ggml does.
 *
 * @param largest the most that a group's factor can multiply an underflow by
 * @param headroom how many times the final sum such a sum can be
 */
record SubScales(double largest, double headroom) {
  static SubScales of(Format format) {
    List<Part> parts = format.parts(FloatType.F32, format.nStep(), format.kStep());
    // Codes of a table are looked up, and so are no integers to sum with.
    boolean tabled = Part.find(parts, Role.SUB_SCALE_TABLE).isPresent();
    double[] factors =
        Stream.of(Role.SUB_SCALE, Role.SUB_OFFSET)
            .flatMap(role -> Part.find(parts, role).filter(_ -> !tabled).stream())
            .map(Field::encoding)
            .flatMapToDouble(SubScales::values)
            .toArray();
    return new SubScales(
        Arrays.stream(factors).map(Math::abs).reduce(1, Math::max),
        1 / Arrays.stream(factors).map(ErrorModel::lowestBit).reduce(1, Math::min));
  }

  private static DoubleStream values(Encoding encoding) {
    return IntStream.range(0, 1 << encoding.bits()).mapToDouble(code -> encoding.value(code, 0));
  }
}
