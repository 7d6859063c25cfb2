package assay.harness.kernel;

import assay.files.formula.Formula;
import assay.harness.spec.Code;
import assay.ptx.reading.Literals;
import assay.reference.FloatType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The numbers in a kernel's PTX and its kernel.json, which suggest sizes and values to try. */
final class CodeNumbers {
  private final List<Long> landmarks;
  private final Set<Integer> floatBits = new TreeSet<>();
  private final Set<Integer> shortBits = new TreeSet<>();

  /** {@code constants} are all the integers among the instructions' operands. */
  CodeNumbers(List<Code> codes, List<Formula> formulas, List<Long> constants) {
    var thresholds = new TreeSet<Long>();
    formulas.forEach(formula -> thresholds.addAll(formula.constants()));
    for (Code each : codes) {
      Literals code = each.literals();
      thresholds.addAll(each.hostNumbers());
      thresholds.addAll(code.compared());
      floatBits.addAll(code.floatBits());
      shortBits.addAll(code.shortBits());
    }
    landmarks = new ArrayList<>(constants);
    // What the code compares with is as likely as all its other numbers together.
    for (int copies = 1 + constants.size() / Math.max(thresholds.size(), 1); copies > 0; copies--) {
      landmarks.addAll(thresholds);
    }
  }

  List<Long> landmarks() {
    return landmarks;
  }

  /** The finite numbers that an operand of this type may be compared with. */
  List<Float> floats(FloatType type) {
    Stream<Float> narrow =
        type == FloatType.F32 ? Stream.empty() : shortBits.stream().map(type::decode);
    return Stream.concat(floatBits.stream().map(Float::intBitsToFloat), narrow)
        .filter(number -> number != 0 && Math.abs(number) <= type.maxFinite())
        .toList();
  }
}
