package assay.cuda.internal.tune;

import assay.cuda.internal.plan.Planner;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Signature;
import assay.reference.device.DeviceLimits;
import assay.reference.support.WholeFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tuned caps, by device and product shape. */
public final class CapCache {
  /** What every backend in this process shares. */
  public static final CapCache PROCESS = new CapCache();

  /** The number goes up whenever the kernels change enough to move a crossover. */
  private static final int VERSION = 1;

  private static final String HEADER = "assay small-m caps ";

  private static final Pattern ENTRY = Pattern.compile("([1-9]\\d{0,3})\t(.+)");
  private static final long MAX_FILE_BYTES = 2 << 20;

  private final Map<String, Integer> caps = new ConcurrentHashMap<>();

  /** A format's text names its bits, block size and kind of zero points. */
  public static String key(DeviceLimits limits, Signature signature, boolean cublas) {
    return "%s\t%s SMs\t%s\t%s\t%s\tK=%s\tN=%s"
        .formatted(
            limits.name(),
            limits.multiprocessors(),
            cublas ? "cuBLAS" : "no cuBLAS",
            signature.format(),
            signature.type(),
            signature.k(),
            signature.n());
  }

  public Optional<Integer> get(String key) {
    return Optional.ofNullable(caps.get(key));
  }

  /** Searches run one at a time: once for each key, and undisturbed by one another. */
  public synchronized int getOrSearch(String key, IntSupplier search) {
    Integer cap = caps.get(key);
    if (cap == null) {
      cap = search.getAsInt();
      caps.put(key, cap);
    }
    return cap;
  }

  /** Adds the entries of a file, if it exists. */
  public void load(Path file) {
    if (!Files.exists(file)) {
      return;
    }
    List<String> lines;
    try {
      boolean plausible = Files.isRegularFile(file) && Files.size(file) <= MAX_FILE_BYTES;
      if (!plausible) {
        throw new BadInputException(
            file
                + ": a tuning file is a regular file, with a limit of "
                + MAX_FILE_BYTES
                + " bytes");
      }
      lines = new String(Files.readAllBytes(file), StandardCharsets.UTF_8).lines().toList();
    } catch (IOException e) {
      throw new BadInputException(file + ": cannot read the tuning file", e);
    }
    checkHeader(file, lines.isEmpty() ? "" : lines.getFirst().replace("\uFEFF", "").strip());
    var read = new HashMap<String, Integer>();
    for (int i = 1; i < lines.size(); i++) {
      if (lines.get(i).isBlank()) {
        continue;
      }
      Matcher entry = ENTRY.matcher(lines.get(i).strip());
      if (!entry.matches() || Integer.parseInt(entry.group(1)) > Planner.MAX_CAP) {
        throw new BadInputException(
            "%s: line %s: expected a cap from 1 to %s, a tab and a shape"
                .formatted(file, i + 1, Planner.MAX_CAP));
      }
      read.put(entry.group(2), Integer.parseInt(entry.group(1)));
    }
    read.forEach(caps::putIfAbsent);
  }

  private static void checkHeader(Path file, String line) {
    if (!line.matches(HEADER + "[1-9]\\d{0,8}")) {
      throw new BadInputException(
          file + ": line 1: not a tuning file, which starts '" + HEADER + VERSION + "'");
    }
    int version = Integer.parseInt(line.substring(HEADER.length()));
    if (version > VERSION) {
      throw new CannotCheckException(
          "%s: has format version %s, but this Assay reads up to %s; use a newer Assay"
              .formatted(file, version, VERSION));
    }
  }

  /**
   * Adds to what the file holds by now, and replaces it in one step, so that another process never
   * reads half of it. Processes take turns by a lock on a file beside it, which has to stay.
   */
  public void save(Path file) {
    try {
      Path real = Files.exists(file) ? file.toRealPath() : file.toAbsolutePath();
      Files.createDirectories(real.resolveSibling(""));
      Path lock = real.resolveSibling("." + real.getFileName() + ".lock");
      // A process holds a file's lock as a whole, so its threads take turns first.
      synchronized (CapCache.class) {
        try (FileChannel turn =
                FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            FileLock _ = turn.lock()) {
          load(file);
          var text = new StringBuilder(HEADER + VERSION + "\n");
          new TreeMap<>(caps).forEach((key, cap) -> text.append(cap + "\t" + key + "\n"));
          WholeFile.rewrite(
              file, out -> out.write(text.toString().getBytes(StandardCharsets.UTF_8)));
        }
      }
    } catch (IOException e) {
      throw new BadInputException(file + ": cannot write the tuning file", e);
    }
  }
}
