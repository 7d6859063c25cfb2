package assay.harness.spec;

import assay.files.formula.Formula;
import assay.files.io.Json;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An entry of kernel.json's {@code buffers}.
 *
 * @param bytes the size of a scratch buffer; null for an operand
 * @param pitchMultiple what a pitch that the fuzzer chooses is a multiple of; 0 if it chooses none
 * @param shared whether calls that overlap use the same scratch
 */
public record BufferRule(
    @Nullable Formula bytes,
    Init init,
    int align,
    @Nullable Formula pitch,
    int pitchMultiple,
    boolean shared) {
  public static final int FULL_ALIGNMENT = 256;
  public static final BufferRule DEFAULT =
      new BufferRule(null, Init.UNWRITTEN, FULL_ALIGNMENT, null, 0, false);

  private static final int LARGEST_MULTIPLE = 1 << 16;

  /** What a buffer holds when a call starts. */
  public enum Init {
    UNWRITTEN,
    ZERO,
    ZERO_ONCE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  static BufferRule read(Json json) {
    json.allowOnly(List.of("bytes", "init", "align", "pitch", "pitch_multiple", "shared"));
    int align = json.find("align").map(Json::toInt).orElse(FULL_ALIGNMENT);
    if (Integer.bitCount(align) != 1 || align < 1 || align > FULL_ALIGNMENT) {
      throw json.failure(
          "align is " + align + ", but must be a power of two up to " + FULL_ALIGNMENT);
    }
    Optional<Integer> multiple = json.find("pitch_multiple").map(Json::toInt);
    if (multiple.filter(size -> size < 1 || size > LARGEST_MULTIPLE).isPresent()) {
      throw json.failure("pitch_multiple must be from 1 to " + LARGEST_MULTIPLE);
    }
    if (multiple.isPresent() && json.find("pitch").isPresent()) {
      throw json.failure("give either 'pitch' or 'pitch_multiple', not both");
    }
    return new BufferRule(
        json.find("bytes").map(Formula::read).orElse(null),
        json.find("init").map(word -> word.oneOf(Init.values())).orElse(Init.UNWRITTEN),
        align,
        json.find("pitch").map(Formula::read).orElse(null),
        multiple.orElse(0),
        json.find("shared").map(Json::toBoolean).orElse(false));
  }

  public boolean isPitched() {
    return pitch != null || pitchMultiple > 0;
  }
}
