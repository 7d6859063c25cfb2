package assay.cli.mutation;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The kinds of one-line mistake. Each keeps operand types, so its result is valid PTX. */
enum Operator {
  /** An integer one off, or an address offset moved by 16 bytes, which keeps it aligned. */
  CONSTANT {
    @Override
    List<String> apply(String line, List<String> earlier) {
      if (line.contains("cp.async.c")) {
        return List.of();
      }
      var results = edits(line, "(?<=, )-?\\d{1,18}(?=[,;])", match -> moved(match, 1));
      results.addAll(edits(line, "(?<=\\+)-?\\d+(?=])", match -> moved(match, 16)));
      return results;
    }
  },
  /** A comparison that is one off or reversed, or a guard that is reversed. */
  CONDITION {
    @Override
    List<String> apply(String line, List<String> earlier) {
      return swaps(
          line,
          "setp.lt.",
          "setp.le.",
          "setp.gt.",
          "setp.ge.",
          "setp.eq.",
          "setp.ne.",
          "@%",
          "@!%");
    }
  },
  /** A neighbouring operation. */
  OPERATION {
    @Override
    List<String> apply(String line, List<String> earlier) {
      return swaps(
          line, "add.s", "sub.s", "add.f", "sub.f", "min.", "max.", "and.", "or.", "shl.b", "shr.b",
          "div.s", "rem.s", "mul.lo.", "mul.hi.", "mul.f", "add.f");
    }
  },
  /** Another register of the same type from the lines before, or another axis of an index. */
  OPERAND {
    @Override
    List<String> apply(String line, List<String> earlier) {
      var results =
          edits(line, "(?<=, |\\[)(%[a-z]+)\\d+\\b", match -> recent(match.group(1), earlier));
      results.addAll(edits(line, "(?<=id\\.)[xyz]", _ -> List.of("x", "y")));
      return results;
    }
  },
  /** A lost instruction. Returns and unconditional jumps stay. */
  DELETION {
    @Override
    List<String> apply(String line, List<String> earlier) {
      return line.matches("(?!ret|bra|ld\\.param|cvta)[@a-z][^{}]*;") ? List.of("") : List.of();
    }
  },
  /** Rounding toward zero, flushing subnormals, or the other signedness of a narrow integer. */
  NUMBER {
    @Override
    List<String> apply(String line, List<String> earlier) {
      var results =
          swaps(
              line,
              "cvt.rn.f16.f32",
              "cvt.rz.f16.f32",
              "cvt.rn.bf16.f32",
              "cvt.rz.bf16.f32",
              "fma.rn.f32",
              "fma.rn.ftz.f32",
              "add.f32",
              "add.ftz.f32",
              "mul.f32",
              "mul.ftz.f32",
              "ld.global.u8",
              "ld.global.s8");
      results.addAll(edits(line, "\\b0f(\\p{XDigit}{8})", Operator::doubledOrOne));
      return results;
    }
  };

  private static final int NEARBY_LINES = 8;

  /** Every replacement for a line. {@code earlier} holds the lines before it. */
  abstract List<String> apply(String line, List<String> earlier);

  private static List<String> edits(
      String line, String regex, Function<MatchResult, List<String>> replacements) {
    var results = new ArrayList<String>();
    for (MatchResult match : Pattern.compile(regex).matcher(line).results().toList()) {
      for (String replacement : replacements.apply(match)) {
        if (!replacement.equals(match.group())) {
          results.add(line.substring(0, match.start()) + replacement + line.substring(match.end()));
        }
      }
    }
    return results;
  }

  /** Takes the words in pairs, and puts either for the other at the start of an instruction. */
  private static List<String> swaps(String line, String... words) {
    var results = new ArrayList<String>();
    for (int i = 0; i < words.length; i++) {
      String other = words[i ^ 1];
      results.addAll(edits(line, "(?<![\\w.])" + Pattern.quote(words[i]), _ -> List.of(other)));
    }
    return results;
  }

  private static List<String> moved(MatchResult match, long step) {
    long value = Long.parseLong(match.group());
    return value == 0 ? List.of("" + step) : List.of("" + (value - step), "" + (value + step));
  }

  private static List<String> doubledOrOne(MatchResult match) {
    float value = Float.intBitsToFloat(Integer.parseUnsignedInt(match.group(1), 16));
    return Float.isFinite(value)
        ? List.of("0f%08X".formatted(Float.floatToIntBits(value == 0 ? 1 : 2 * value)))
        : List.of();
  }

  private static List<String> recent(String prefix, List<String> earlier) {
    var written = Pattern.compile("[a-z][\\w.]* (" + prefix + "\\d+),");
    return earlier.subList(Math.max(0, earlier.size() - NEARBY_LINES), earlier.size()).stream()
        .flatMap(line -> written.matcher(line).results())
        .map(match -> match.group(1))
        .distinct()
        .toList();
  }
}
