package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Argument;
import assay.reference.device.Counters;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Accesses that are checked for a whole warp, in random patterns, against each lane's own bytes.
 * One kernel meets all the patterns, so that what it remembers of one is tried on the next.
 */
class DirectAccessTest {
  private static final int LANES = 32;
  private static final int ROUNDS = 400;

  /** The lanes that take part, and their places: evenly spaced, but for the scatter. */
  @SuppressWarnings("ArrayRecordComponent") // Patterns are never compared.
  private record Pattern(int lanes, int first, int stride, int[] scatter) {
    int place(int lane) {
      return first + stride * lane + scatter[lane];
    }

    IntStream active() {
      return IntStream.range(0, LANES).filter(lane -> (lanes >>> lane & 1) != 0);
    }

    boolean isSound(int bytes, int size) {
      return active()
          .map(this::place)
          .allMatch(at -> at >= 0 && at + bytes <= size && at % bytes == 0);
    }

    long distinct(int grain) {
      return active().map(lane -> place(lane) / grain).distinct().count();
    }

    long passes(int bytes) {
      int width = Math.max(bytes, 4);
      int together = 128 / width;
      return IntStream.range(0, LANES / together)
          .mapToLong(
              group ->
                  active()
                      .filter(lane -> lane / together == group)
                      .mapToObj(lane -> place(lane) / width)
                      .distinct()
                      .collect(
                          Collectors.groupingBy(word -> word % together, Collectors.counting()))
                      .values()
                      .stream()
                      .reduce(0L, Math::max))
          .sum();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "global, u8, 1",
    "global, s16, 1",
    "global, u16, 1",
    "global, u32, 1",
    "global, u64, 1",
    "global, s8, 4",
    "global, u16, 2",
    "global, u32, 4",
    "global, u64, 2",
    "shared, s8, 1",
    "shared, u16, 1",
    "shared, u32, 1",
    "shared, u16, 4",
    "shared, s32, 2",
    "shared, u32, 4",
    "shared, u64, 2"
  })
  void aLoadGivesEachLaneItsBytesOrIsReported(String space, String type, int elements) {
    int size = Integer.parseInt(type.substring(1)) / Byte.SIZE;
    int bytes = size * elements;
    boolean shared = space.equals("shared");
    var random = new SplittableRandom(bytes + type.hashCode());
    byte[] data = new byte[shared ? 8192 : 20_000];
    random.nextBytes(data);
    var rig = new Rig();
    DeviceBuffer source = rig.device.allocate("source", data.length);
    source.write(0, MemorySegment.ofArray(data));
    String names =
        IntStream.range(0, elements)
            .mapToObj(i -> "%d" + (4 + i))
            .collect(Collectors.joining(", "));
    var body = new StringBuilder(shared ? fillShared() + "cvt.u64.u32 %in, %r9;" : "");
    body.append(aim())
        .append(
            "@%%p0 ld.%s%s.%s {%s}, [%%d0];"
                .formatted(space, elements > 1 ? ".v" + elements : "", type, names));
    body.append("mad.wide.u32 %d1, %t, 32, %out;");
    for (int i = 0; i < elements; i++) {
      body.append("@%%p0 st.global.u64 [%%d1+%d], %%d%d;".formatted(8 * i, 4 + i));
    }
    var kernel = rig.kernel(body.toString());
    int faulty = 0;
    for (int round = 0; round < ROUNDS; round++) {
      Pattern pattern = draw(random, bytes, data.length);
      RunReport report = rig.device.run(kernel, launch(rig, source, pattern), RunOptions.DEFAULT);
      assertThat(report.findings().isEmpty())
          .as("round %d", round)
          .isEqualTo(pattern.isSound(bytes, data.length));
      if (!report.findings().isEmpty()) {
        faulty++;
        continue;
      }
      long[] results = new long[LANES * 4];
      rig.out.read(0, MemorySegment.ofArray(results));
      for (int lane : pattern.active().toArray()) {
        for (int i = 0; i < elements; i++) {
          assertThat(results[lane * 4 + i])
              .as("round %d, lane %d", round, lane)
              .isEqualTo(value(data, pattern.place(lane) + i * size, type, size));
        }
      }
      List<Counters> all = report.counters();
      Counters load = all.get(all.size() - elements - 2);
      assertThat(load.lanes()).isEqualTo(Integer.bitCount(pattern.lanes));
      if (shared) {
        assertThat(load.sharedPasses()).as("round %d", round).isEqualTo(pattern.passes(bytes));
      } else {
        assertThat(load.sectors()).as("round %d", round).isEqualTo(pattern.distinct(32));
        assertThat(load.bytesUsed()).isEqualTo(pattern.distinct(1) * bytes);
      }
    }
    assertThat(faulty).isBetween(ROUNDS / 20, ROUNDS / 2);
  }

  /**
   * Each lane stores its own number, and after a barrier one reads a byte that is written or not.
   */
  @ParameterizedTest
  @CsvSource({"u8, 1", "u16, 2", "u32, 4", "v2.u8, 2", "v4.u16, 8", "v4.u32, 16"})
  void aSharedStoreDefinesItsBytesAndRacesWhereLanesMeet(String type, int bytes) {
    var random = new SplittableRandom(bytes);
    var rig = new Rig();
    String values =
        type.startsWith("v4") ? "{%t, %t, %t, %t}" : type.startsWith("v2") ? "{%t, %t}" : "%t";
    var kernel =
        rig.kernel(
            "mov.u32 %r9, s; cvt.u64.u32 %in, %r9;"
                + aim()
                + "@%%p0 st.shared.%s [%%d0], %s;".formatted(type, values)
                + """
                bar.sync 0; ld.global.u32 %r5, [%work+12]; add.u32 %r5, %r5, %r9;
                ld.shared.u8 %r6, [%r5]; st.global.u32 [%mine], %r6;
                """);
    int size = Integer.parseInt(type.replaceAll(".*u", "")) / Byte.SIZE;
    for (int round = 0; round < ROUNDS; round++) {
      Pattern pattern = draw(random, bytes, 8192);
      int lane = pattern.active().toArray()[random.nextInt(Integer.bitCount(pattern.lanes))];
      int probe = Math.clamp(pattern.place(lane) + random.nextInt(-1, bytes + 1), 0, 8191);
      Launch launch = launch(rig, rig.in, pattern);
      rig.work.write(12, MemorySegment.ofArray(new int[] {probe}));
      List<Finding.Kind> found =
          rig.device.run(kernel, launch, RunOptions.DEFAULT).findings().stream()
              .map(Finding::kind)
              .toList();
      int[] writers =
          pattern
              .active()
              .filter(each -> probe >= pattern.place(each) && probe < pattern.place(each) + bytes)
              .toArray();
      if (!pattern.isSound(bytes, 8192)) {
        assertThat(found).containsAnyOf(Finding.Kind.OUT_OF_BOUNDS, Finding.Kind.MISALIGNED);
      } else if (pattern.distinct(1) < Integer.bitCount(pattern.lanes)) {
        assertThat(found).as("round %d", round).contains(Finding.Kind.SHARED_RACE);
      } else if (writers.length == 0) {
        assertThat(found).as("round %d", round).containsExactly(Finding.Kind.UNDEFINED_VALUE);
      } else {
        assertThat(found).as("round %d", round).isEmpty();
        assertThat(Rig.ints(rig.out, 1)).containsExactly(probe % size == 0 ? writers[0] : 0);
      }
    }
  }

  private static String fillShared() {
    return """
        mov.u32 %r9, s; mul.lo.u32 %r8, %t, 4;
        fill: cvt.u64.u32 %d0, %r8; add.u64 %d0, %d0, %in; ld.global.u32 %r7, [%d0];
        add.u32 %r6, %r8, %r9; st.shared.u32 [%r6], %r7;
        add.u32 %r8, %r8, 128; setp.lt.u32 %p1, %r8, 8192; @%p1 bra fill; bar.sync 0;
        """;
  }

  /**
   * Leaves the address in %d0, known to be evenly spaced unless %n is set, and the guard in %p0.
   */
  private static String aim() {
    return """
        ld.global.u32 %r0, [%work]; ld.global.u32 %r1, [%work+4]; ld.global.u32 %r2, [%work+8];
        cvt.s64.s32 %d0, %r1; add.s64 %d0, %d0, %in; mad.wide.s32 %d0, %t, %r2, %d0;
        setp.eq.u32 %p1, %n, 0; @%p1 bra even;
        mad.wide.u32 %d1, %t, 4, %work; ld.global.s32 %d2, [%d1+16]; add.s64 %d0, %d0, %d2;
        even: shr.u32 %r3, %r0, %t; and.b32 %r3, %r3, 1; setp.ne.u32 %p0, %r3, 0;
        """;
  }

  private static Launch launch(Rig rig, DeviceBuffer source, Pattern pattern) {
    rig.work.write(
        0, MemorySegment.ofArray(new int[] {pattern.lanes, pattern.first, pattern.stride}));
    rig.work.write(16, MemorySegment.ofArray(pattern.scatter));
    int scattered = IntStream.of(pattern.scatter).anyMatch(at -> at != 0) ? 1 : 0;
    return new Launch(
        Dim3.of(1),
        Dim3.of(LANES),
        0,
        List.of(
            Argument.pointer(rig.out),
            Argument.pointer(source),
            Argument.pointer(rig.work),
            Argument.int32(scattered)));
  }

  /** Many lie at an end of the buffer or of a page, or one step past it. */
  private static Pattern draw(SplittableRandom random, int bytes, int size) {
    int lanes =
        switch (random.nextInt(5)) {
          case 0 -> -1 >>> random.nextInt(LANES);
          case 1 -> random.nextInt() | 1 << random.nextInt(LANES);
          case 2 -> Integer.rotateLeft(1 | 1 << random.nextInt(LANES), random.nextInt(LANES));
          default -> -1;
        };
    int stride = bytes * List.of(0, 1, 1, 1, -1, 2, 3, 8).get(random.nextInt(8));
    int[] scatter = new int[LANES];
    int kind = random.nextInt(8);
    for (int lane = 0; lane < LANES; lane++) {
      scatter[lane] = kind == 0 ? bytes * random.nextInt(64) : kind == 1 ? lane / 4 * 512 : 0;
    }
    if (kind == 2 || kind == 3) {
      scatter[random.nextInt(LANES)] = kind == 2 ? bytes * random.nextInt(-40, 40) : bytes / 2;
    }
    var loose = new Pattern(lanes, 0, stride, scatter);
    int low = -loose.active().map(loose::place).min().orElseThrow();
    int high = size - bytes - loose.active().map(loose::place).max().orElseThrow();
    int first =
        switch (random.nextInt(6)) {
          case 0 -> low - bytes * random.nextInt(2);
          case 1 -> high + bytes * random.nextInt(2);
          case 2 -> Math.min(high, low + 4096 - bytes * random.nextInt(40));
          default -> low + random.nextInt(Math.max(high - low, 1)) / bytes * bytes;
        };
    return new Pattern(lanes, first, stride, scatter);
  }

  private static long value(byte[] data, int at, String type, int size) {
    byte[] padded = new byte[Long.BYTES];
    System.arraycopy(data, at, padded, 0, size);
    long bits = ByteBuffer.wrap(padded).order(ByteOrder.LITTLE_ENDIAN).getLong();
    int spare = type.startsWith("s") ? Long.SIZE - size * Byte.SIZE : 0;
    return bits << spare >> spare;
  }
}
