package assay.cli;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What happens to files: cut short, bits flipped, and numbers that lie. */
final class Damage {
  private static final List<String> WORDS =
      List.of(
          "0",
          "-1",
          "1",
          "2",
          "33",
          "4294967296",
          "9223372036854775807",
          "1e9",
          "null",
          "[]",
          "{}",
          "U8",
          "F64",
          "I32",
          "\\u001b",
          "");

  private Damage() {}

  static byte[] of(byte[] original, SplittableRandom random) {
    return damage(random.nextInt(4) == 0 ? damage(original, random) : original, random);
  }

  private static byte[] damage(byte[] original, SplittableRandom random) {
    if (original.length == 0) {
      return original;
    }
    byte[] bytes = original.clone();
    // Headers are at the start.
    int at = random.nextInt(random.nextBoolean() ? bytes.length : Math.min(bytes.length, 800));
    switch (random.nextInt(8)) {
      case 0 -> bytes = Arrays.copyOf(bytes, at);
      case 1 -> bytes[at] = (byte) (bytes[at] ^ (1 << random.nextInt(Byte.SIZE)));
      case 2 ->
          Arrays.fill(bytes, at, Math.min(bytes.length, at + random.nextInt(1, 10)), (byte) -1);
      case 3 -> bytes[at] = (byte) random.nextInt();
      case 4, 5 -> bytes[at] = (byte) random.nextInt(12);
      default -> bytes = replaceWord(bytes, at, WORDS.get(random.nextInt(WORDS.size())));
    }
    return bytes;
  }

  /** Keeps JSON well-formed more often than not, and a safetensors header's length right. */
  private static byte[] replaceWord(byte[] bytes, int at, String word) {
    String text = new String(bytes, StandardCharsets.ISO_8859_1);
    Matcher old = Pattern.compile("\\b\\w+").matcher(text);
    if (!old.find(Math.min(Math.max(at, Long.BYTES), bytes.length))) {
      return bytes;
    }
    byte[] changed =
        (text.substring(0, old.start()) + word + text.substring(old.end()))
            .getBytes(StandardCharsets.ISO_8859_1);
    if (text.startsWith("\0\0\0\0{", Integer.BYTES)) {
      var header = ByteBuffer.wrap(changed).order(ByteOrder.LITTLE_ENDIAN);
      header.putLong(0, header.getLong(0) + changed.length - bytes.length);
    }
    return changed;
  }
}
