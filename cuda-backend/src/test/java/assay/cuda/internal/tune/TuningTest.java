package assay.cuda.internal.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Signature;
import assay.reference.device.DeviceLimits;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TuningTest {
  private static final int MAX = 128;
  private static final Path SAMPLE =
      Path.of(System.getProperty("assay.root"), "cuda-backend/src/test/resources/caps-v1.txt");

  /** One timing in three is an outlier, which the median must ignore; the rest jitter by 1%. */
  @Property(seed = "5", tries = 300)
  void theSearchAgreesWithAScan(
      @ForAll @IntRange(min = 1, max = 200) int fallbackCost,
      @ForAll @IntRange(min = 1, max = MAX) int start,
      @ForAll long seed) {
    var random = new SplittableRandom(seed);
    var timings = new AtomicInteger(random.nextInt(3));
    DoubleUnaryOperator noisy =
        time ->
            time
                * random.nextDouble(0.99, 1.01)
                * (timings.incrementAndGet() % 3 == 0 ? random.nextDouble(0.1, 10) : 1);
    int cap =
        new CapSearch(noisy::applyAsDouble, _ -> noisy.applyAsDouble(fallbackCost))
            .find(start, MAX);
    assertThat(cap).isBetween(scan(fallbackCost * 0.98), scan(fallbackCost * 1.021));
    assertThat(timings.get()).isLessThanOrEqualTo(2 + 8 * 6);
    assertThat(new CapSearch(m -> m, _ -> fallbackCost).find(start, MAX))
        .isEqualTo(scan(fallbackCost));
  }

  private static int scan(double fallbackCost) {
    return IntStream.rangeClosed(2, MAX)
        .filter(m -> m <= CapSearch.MARGIN * fallbackCost)
        .max()
        .orElse(1);
  }

  @Test
  void aSavedCacheSparesTheSearch(@TempDir Path folder) {
    Path file = folder.resolve("caps");
    var first = new CapCache();
    first.load(file);
    first.getOrSearch("a\tshape", () -> 24);
    first.save(file);
    var second = new CapCache();
    second.load(file);
    assertThat(second.getOrSearch("a\tshape", () -> 99)).isEqualTo(24);
    assertThat(second.getOrSearch("another", () -> 99)).isEqualTo(99);
  }

  @Test
  void versionOneIsStillReadAlsoAsWindowsSavesIt(@TempDir Path folder) throws IOException {
    String windows = "\uFEFF" + Files.readString(SAMPLE).replace("\n", " \r\n") + "\r\n";
    var nbits = new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED);
    var first = new Signature(nbits, FloatType.F16, 1, 12288, 4096);
    var second = new Signature(MlxFormat.affine(3, 64), FloatType.BF16, 1, 1024, 2560);
    for (Path file : new Path[] {SAMPLE, Files.writeString(folder.resolve("caps"), windows)}) {
      var cache = new CapCache();
      cache.load(file);
      assertThat(cache.get(CapCache.key(DeviceLimits.H100, first, true))).contains(72);
      assertThat(cache.get(CapCache.key(DeviceLimits.H100, second, false))).contains(128);
    }
  }

  @Test
  void newerVersionsAreRefused(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("caps"), "assay small-m caps 2\nanything");
    assertThatThrownBy(() -> new CapCache().load(file))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContainingAll("version 2", "use a newer Assay");
  }

  @ParameterizedTest
  @CsvSource({
    "'', line 1",
    "'assay small-m caps 0|8\tx', line 1",
    "'assay small-m caps 1|8\tx|999\ty', line 3",
    "'assay small-m caps 1|eight', line 2"
  })
  void aBadFileIsNamedAndAddsNothing(String text, String place, @TempDir Path folder)
      throws IOException {
    Path file = Files.writeString(folder.resolve("caps"), text.replace('|', '\n'));
    var cache = new CapCache();
    assertThatThrownBy(() -> cache.load(file))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(file + ": " + place);
    assertThat(cache.get("x")).isEmpty();
  }
}
