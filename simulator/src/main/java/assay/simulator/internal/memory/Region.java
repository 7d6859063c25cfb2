package assay.simulator.internal.memory;

import assay.ptx.Space;
import assay.reference.device.Hosting;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** One buffer or variable. Its pages come into being when they are touched. */
public final class Region {
  private static final int PAGE_SHIFT = 12;
  private static final int TABLE_SHIFT = 10;
  private static final int PAGE_WORDS = (1 << PAGE_SHIFT) / Long.BYTES;
  private static final long[] ZEROS = new long[PAGE_WORDS];
  private static final long[] ONES = repeated(-1);

  public final String name;
  public final Space space;
  public final long bytes;

  /** Where the region starts in its own space. */
  public final long address;

  /** The bytes of its page that lie before a variable, so that places align as addresses. */
  public final int lead;

  public final int pageShift;

  /** Whether it is no output, so that undefined bits may be stored in it. */
  public boolean scratch;

  /** Where its pages come from, if it is the host's. */
  Hosting.@Nullable HostMemory source;

  private final @Nullable Page[] @Nullable [] tables;
  private long[] blank = ZEROS;
  private boolean blankIsDefined;

  public Region(String name, Space space, long address, long bytes) {
    this.name = name;
    this.space = space;
    this.address = address;
    this.bytes = bytes;
    boolean packed = space == Space.SHARED || space == Space.CONST;
    lead = packed ? (int) (address % Addresses.SHARED_ROW) : 0;
    pageShift = packed ? Addresses.SLOT_SHIFT : PAGE_SHIFT;
    tables = new Page[(int) (bytes >>> (pageShift + TABLE_SHIFT)) + 1][];
  }

  /** The page that holds the byte at {@code offset}. */
  public Page page(long offset) {
    Page page = find(offset);
    return page != null ? page : create(offset);
  }

  /** Sets every byte, at no cost in memory. */
  public void fill(byte value) {
    Arrays.fill(tables, null);
    blank = value == 0 ? ZEROS : repeated((value & 0xffL) * 0x0101010101010101L);
    blankIsDefined = true;
  }

  /** Stores the low {@code size} bytes of {@code value} at an aligned offset, for the host. */
  public void put(long offset, int size, long value) {
    Page page = page(offset);
    if (page.borrowed) {
      page.own();
    }
    page.put(placeOf(offset), Page.maskOf(size), value);
  }

  public void write(long offset, MemorySegment source) {
    for (long done = 0; done < source.byteSize(); ) {
      Page page = page(offset + done);
      int at = placeOf(offset + done);
      int count = (int) Math.min(page.bytes - at, source.byteSize() - done);
      if (count == page.bytes) {
        page.renew();
      } else if (page.borrowed) {
        page.own();
      }
      MemorySegment.copy(source, done, MemorySegment.ofArray(page.words), at, count);
      page.define(at, at + count);
      done += count;
    }
  }

  /** Copies from another region, or from this one, with the undefined bits and their origins. */
  public void copy(long offset, Region from, long fromOffset, long count) {
    for (long done = 0; done < count; ) {
      Page page = from.page(fromOffset + done);
      int at = from.placeOf(fromOffset + done);
      int length = (int) Math.min(page.bytes - at, count - done);
      Page whole = page(offset + done);
      if (length == page.bytes && length == whole.bytes && placeOf(offset + done) == 0) {
        whole.share(page);
        done += length;
        continue;
      }
      long[] undefined = page.undefined == null ? null : page.undefined.clone();
      write(offset + done, MemorySegment.ofArray(page.words).asSlice(at, length));
      for (int i = 0; undefined != null && i < length; i++) {
        long unknown = undefined[(at + i) >>> 3] >>> ((at + i) << 3) & 0xff;
        if (unknown != 0) {
          Page target = page(offset + done + i);
          int place = placeOf(offset + done + i);
          target.put(place, 0xff, target.get(place, 0xff), unknown, page.origin(at + i));
        }
      }
      done += length;
    }
  }

  /** Bytes that nothing wrote read as zeros. */
  public void read(long offset, MemorySegment target) {
    for (long done = 0; done < target.byteSize(); ) {
      Page page = find(offset + done);
      int at = placeOf(offset + done);
      long count = Math.min((1L << pageShift) - at, target.byteSize() - done);
      long[] words = page == null ? blank : page.words;
      MemorySegment.copy(MemorySegment.ofArray(words), at, target, done, count);
      done += count;
    }
  }

  public BitSet unwritten(long offset, int count) {
    var unwritten = new BitSet();
    for (int done = 0; done < count; ) {
      Page page = find(offset + done);
      int at = placeOf(offset + done);
      int length = Math.min((1 << pageShift) - at, count - done);
      if (page == null) {
        unwritten.set(done, done + length, !blankIsDefined);
      } else if (page.undefined != null) {
        page.findUndefined(at, length, unwritten, done);
      }
      done += length;
    }
    return unwritten;
  }

  /** The place of {@code offset} in its page. */
  public int placeOf(long offset) {
    return lead + ((int) offset & ((1 << pageShift) - 1));
  }

  private @Nullable Page find(long offset) {
    long index = offset >>> pageShift;
    @Nullable Page[] table = tables[(int) (index >>> TABLE_SHIFT)];
    return table == null ? null : table[(int) index & ((1 << TABLE_SHIFT) - 1)];
  }

  private synchronized Page create(long offset) {
    Page page = find(offset);
    if (page != null) {
      return page;
    }
    long index = offset >>> pageShift;
    int size = (int) Math.min(1L << pageShift, bytes - (index << pageShift));
    page =
        switch (space) {
          case SHARED -> new Page(lead + size);
          case CONST ->
              new Page(lead + size, new long[Math.ceilDiv(lead + size, Long.BYTES)], null);
          default -> new Page(size, blank, blankIsDefined ? null : ONES);
        };
    page.address = address + (index << pageShift);
    page.isFirst = index == 0;
    if (source != null) {
      page.undefined = null;
      page.own();
      source.read(page.address, MemorySegment.ofArray(page.words).asSlice(0, size));
    }
    int which = (int) (index >>> TABLE_SHIFT);
    @Nullable Page[] table = tables[which];
    if (table == null) {
      table = new Page[(int) Math.min(1L << TABLE_SHIFT, (bytes >>> pageShift) + 1)];
      tables[which] = table;
    }
    table[(int) index & ((1 << TABLE_SHIFT) - 1)] = page;
    return page;
  }

  private static long[] repeated(long word) {
    long[] words = new long[PAGE_WORDS];
    Arrays.fill(words, word);
    return words;
  }
}
