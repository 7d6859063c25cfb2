package assay.simulator.differential;

import assay.simulator.differential.Job.Answer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** What the GPU answered: a digest for each answer, and the bytes if they are at hand. */
final class Recording {
  /** Names the {@code raw.zip} that {@code record.py} wrote. It is too large to commit. */
  private static final String RAW_PROPERTY = "assay.differential.raw";

  private static final int SHOWN = 5;

  private final Map<String, String> digests;

  Recording() {
    try (Stream<String> lines = Files.lines(Suite.resources().resolve("answers.txt"))) {
      digests =
          lines
              .filter(line -> !line.startsWith("#"))
              .map(line -> line.split(" ", -1))
              .collect(Collectors.toMap(words -> words[0], words -> words[1]));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Set<String> names() {
    return digests.keySet();
  }

  /** Says how the answer in {@code buffer} differs from the GPU's, if it does. */
  Optional<String> difference(Answer answer, byte[] buffer) {
    String digest = digests.get(answer.name());
    if (digest == null) {
      return Optional.of(answer.name() + " has no recording");
    }
    if (digest.equals(Suite.digest(buffer, answer.offset(), answer.size()))) {
      return Optional.empty();
    }
    String raw = System.getProperty(RAW_PROPERTY, "");
    String detail =
        raw.isEmpty()
            ? "; set " + RAW_PROPERTY + " to see the values"
            : values(answer, read(raw, digest), buffer);
    return Optional.of(answer.name() + " differs from the GPU" + detail);
  }

  private static byte[] read(String archive, String digest) {
    try (ZipFile zip = new ZipFile(archive)) {
      ZipEntry entry = Objects.requireNonNull(zip.getEntry(digest), "from another recording");
      return zip.getInputStream(entry).readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String values(Answer answer, byte[] expected, byte[] buffer) {
    StringBuilder text = new StringBuilder();
    int count = 0;
    for (int i = 0; i < expected.length / answer.width(); i++) {
      long gpu = value(expected, i * answer.width(), answer.width());
      long simulator = value(buffer, answer.offset() + i * answer.width(), answer.width());
      if (gpu != simulator && count++ < SHOWN) {
        text.append(
            "\n  [%d] GPU %x, simulator %x %s"
                .formatted(i, gpu, simulator, answer.operands().apply(i)));
      }
    }
    return " in " + count + " values" + text;
  }

  private static long value(byte[] bytes, int offset, int width) {
    byte[] padded = Arrays.copyOf(Arrays.copyOfRange(bytes, offset, offset + width), Long.BYTES);
    return ByteBuffer.wrap(padded).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }
}
