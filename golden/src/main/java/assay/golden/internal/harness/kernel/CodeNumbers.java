package assay.golden.internal.harness.kernel;

import assay.files.internal.kernel.Code;
import assay.files.internal.kernel.Formula;
import assay.reference.FloatType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The numbers in a kernel's PTX and its kernel.json, which suggest sizes and values to try. */
final class CodeNumbers {
  private static final Pattern COMPARED =
      Pattern.compile("\\bsetp\\.\\w+\\.[sub]\\d+\\s[^;]*,\\s*(-?\\d{1,9})\\s*;");
  private static final Pattern LITERAL = Pattern.compile("[,+]\\s*(-?\\d{1,9})\\s*[;,\\]]");
  private static final Pattern FLOAT = Pattern.compile("\\b0[fF](\\p{XDigit}{8})\\b");
  private static final Pattern SHORT =
      Pattern.compile(
          "\\b(?:setp\\.\\w+|mov)\\.[sub]16\\s[^;]*,\\s*(-?\\d{3,5}|0x\\p{XDigit}{3,4})U?\\s*;");

  private final List<Long> landmarks;
  private final Set<Integer> floatBits = new TreeSet<>();
  private final Set<Integer> shortBits = new TreeSet<>();

  /** {@code constants} are all the integers among the instructions' operands. */
  CodeNumbers(List<Code> codes, List<Formula> formulas, List<Long> constants) {
    var thresholds = new TreeSet<Long>();
    formulas.forEach(formula -> thresholds.addAll(formula.constants()));
    for (Code code : codes) {
      matches(COMPARED, code.ptx()).map(Long::parseLong).forEach(thresholds::add);
      matches(FLOAT, code.ptx()).forEach(hex -> floatBits.add(Integer.parseUnsignedInt(hex, 16)));
      matches(SHORT, code.ptx()).forEach(text -> shortBits.add(integer(text) & 0xffff));
    }
    landmarks = new ArrayList<>(constants);
    // What the code compares with is as likely as all its other numbers together.
    for (int copies = 1 + constants.size() / Math.max(thresholds.size(), 1); copies > 0; copies--) {
      landmarks.addAll(thresholds);
    }
  }

  /** The constants of PTX that no checking device has described. */
  static Set<Long> literals(String ptx) {
    return matches(LITERAL, ptx).map(Long::parseLong).collect(Collectors.toSet());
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

  private static Stream<String> matches(Pattern pattern, String ptx) {
    return pattern.matcher(ptx).results().map(match -> match.group(1));
  }

  private static int integer(String text) {
    return text.startsWith("0x") ? Integer.decode(text) : Integer.parseInt(text);
  }
}
