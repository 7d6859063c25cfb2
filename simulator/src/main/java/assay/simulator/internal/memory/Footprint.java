package assay.simulator.internal.memory;

import assay.reference.device.CodeLine;
import assay.reference.device.KernelInfo;
import assay.reference.device.Touched;
import assay.simulator.internal.stencil.Stencil;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The bytes of global memory that a launch touched, kept while other work may overlap it. */
@SuppressWarnings("EnumOrdinal")
public final class Footprint {
  /** What was done to a byte, in the order of {@link Touched.Way}. */
  public enum Touch {
    READ,
    WEAK_WRITE,
    STRONG_WRITE
  }

  /** A bit for each byte of a page, and for each word of those the first instruction to set one. */
  private static final class Marks {
    final long[] bits;
    final int[] instructions;

    Marks(Page page) {
      bits = new long[Math.ceilDiv(page.bytes, Long.SIZE)];
      instructions = new int[bits.length];
    }

    void cover(int from, int to, int instruction) {
      for (int place = from; place < to; place = (place | (Long.SIZE - 1)) + 1) {
        set(place / Long.SIZE, mask(place, Math.min(to - place, Long.SIZE)), instruction);
      }
    }

    void set(int word, long mask, int instruction) {
      instructions[word] =
          bits[word] == 0 ? instruction : Math.min(instruction, instructions[word]);
      bits[word] |= mask;
    }
  }

  private static final int TOUCHES = Touch.values().length;
  private static final int RECENT_BITS = 8;

  /** What reports call the launch. */
  public final String name;

  private final Map<Page, @Nullable Marks[]> pages = new HashMap<>();
  private final Set<Region> whollyWritten = new HashSet<>();

  /** A cache in front of {@link #pages}. */
  private final @Nullable Page[] recentPages = new Page[1 << RECENT_BITS];

  private final @Nullable Marks[][] recentMarks = new Marks[1 << RECENT_BITS][];

  public Footprint(String name) {
    this.name = name;
  }

  public void writeAll(Region region) {
    whollyWritten.add(region);
  }

  /** Notes an access by each of {@code lanes}, at its place in {@code at}. */
  public void add(Page page, Touch touch, int lanes, int[] at, int bytes, int instruction) {
    Marks marks = marks(page, touch);
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int place = at[Integer.numberOfTrailingZeros(rest)];
      marks.set(place / Long.SIZE, mask(place, bytes), instruction);
    }
  }

  /** Notes a read in a regular stencil, whose first lane is {@code at} a place in the page. */
  public void addRead(Page page, int at, Stencil stencil, int instruction) {
    Marks marks = marks(page, Touch.READ);
    int[] stretches = stencil.stretches;
    for (int i = 0; i < stretches.length; i += 2) {
      marks.cover(at + stretches[i], at + stretches[i + 1], instruction);
    }
  }

  /** Notes a read of the bytes from {@code from} up to {@code to}. */
  public void addRead(Page page, int from, int to, int instruction) {
    marks(page, Touch.READ).cover(from, to, instruction);
  }

  public void addAll(Footprint other) {
    other.pages.forEach(
        (page, touches) -> {
          for (Touch touch : Touch.values()) {
            Marks more = touches[touch.ordinal()];
            for (int i = 0; more != null && i < more.bits.length; i++) {
              if (more.bits[i] != 0) {
                marks(page, touch).set(i, more.bits[i], more.instructions[i]);
              }
            }
          }
        });
  }

  /** A quick test that nothing on the page can race with an access. */
  public boolean spares(Region region, Page page, boolean fromReads) {
    @Nullable Marks[] touches = pages.get(page);
    return !whollyWritten.contains(region)
        && (touches == null
            || (fromReads
                && touches[Touch.WEAK_WRITE.ordinal()] == null
                && touches[Touch.STRONG_WRITE.ordinal()] == null));
  }

  /** Whether any byte of an aligned access was touched in this way. */
  public boolean has(Region region, Page page, Touch touch, int place, int bytes) {
    @Nullable Marks[] touches = pages.get(page);
    Marks marks = touches == null ? null : touches[touch.ordinal()];
    return (marks != null && (marks.bits[place / Long.SIZE] & mask(place, bytes)) != 0)
        || (touch == Touch.WEAK_WRITE && whollyWritten.contains(region));
  }

  /** All of it as runs of bytes. A run ends with its region, and where the source line changes. */
  public List<Touched> spans(List<KernelInfo.Instruction> code) {
    List<Page> ordered =
        pages.keySet().stream().sorted(Comparator.comparingLong(page -> page.address)).toList();
    var all = new ArrayList<Touched>();
    for (Touched.Way way : Touched.Way.values()) {
      var spans = new ArrayList<Touched>();
      for (Page page : ordered) {
        Marks marks = Objects.requireNonNull(pages.get(page))[way.ordinal()];
        for (int word = 0; marks != null && word < marks.bits.length; word++) {
          int instruction = marks.instructions[word];
          // Most words are full, and like the one before.
          int more = 0;
          while (marks.bits[word] == -1
              && word + more + 1 < marks.bits.length
              && marks.bits[word + more + 1] == -1
              && marks.instructions[word + more + 1] == instruction) {
            more++;
          }
          for (long bits = marks.bits[word]; bits != 0; ) {
            int first = Long.numberOfTrailingZeros(bits);
            int count = Long.numberOfTrailingZeros(~(bits >>> first));
            long address = page.address + (long) word * Long.SIZE + first;
            CodeLine line = code.get(instruction).line();
            append(
                spans,
                new Touched(way, address, count + (long) more * Long.SIZE, line),
                page.isFirst && address == page.address);
            bits &= ~mask(first, count);
          }
          word += more;
        }
      }
      all.addAll(spans);
    }
    return all;
  }

  private static void append(List<Touched> spans, Touched next, boolean startsRegion) {
    Touched last = spans.isEmpty() || startsRegion ? null : spans.getLast();
    if (last != null
        && last.address() + last.bytes() == next.address()
        && sourceLine(last) == sourceLine(next)) {
      spans.set(
          spans.size() - 1,
          new Touched(last.way(), last.address(), last.bytes() + next.bytes(), last.line()));
    } else {
      spans.add(next);
    }
  }

  private static int sourceLine(Touched span) {
    return span.line() == null ? 0 : span.line().sourceLine();
  }

  private Marks marks(Page page, Touch touch) {
    int slot = (int) ((page.address * 0x9e3779b97f4a7c15L) >>> -RECENT_BITS);
    if (recentPages[slot] != page) {
      recentPages[slot] = page;
      recentMarks[slot] = pages.computeIfAbsent(page, _ -> new Marks[TOUCHES]);
    }
    @Nullable Marks[] touches = recentMarks[slot];
    Marks marks = touches[touch.ordinal()];
    if (marks == null) {
      marks = new Marks(page);
      touches[touch.ordinal()] = marks;
    }
    return marks;
  }

  private static long mask(int place, int bytes) {
    return -1L >>> -bytes << place;
  }
}
