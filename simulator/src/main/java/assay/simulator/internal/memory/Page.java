package assay.simulator.internal.memory;

import assay.simulator.internal.race.Shadow;
import assay.simulator.internal.stencil.Stencil;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Some bytes, little-endian in longs. Accesses are aligned, so none straddles two of them.
 *
 * <p>Pages of a region that nothing has written share their arrays until {@link #own} is called.
 */
public final class Page {
  /** Up to this span, a look at every word is quicker than one for each lane. */
  private static final int MOST_SCANNED = 512;

  public final int bytes;
  public long[] words;

  /** The bits that are undefined, laid out as {@link #words}; null if none is. */
  public long @Nullable [] undefined;

  /** For each word, where the undefined value that was stored in it came from. */
  public @Nullable Origin @Nullable [] origins;

  /** Present while the accesses to this page are checked for races. */
  public @Nullable Shadow shadow;

  /** The {@link Journal} that has decided how this page is tracked. */
  volatile int claimedBy;

  boolean borrowed;

  /** Where a page of a region starts, and whether its region starts there. */
  long address;

  boolean isFirst;

  Page(int bytes, long[] words, long @Nullable [] undefined) {
    this.bytes = bytes;
    this.words = words;
    this.undefined = undefined;
    borrowed = true;
  }

  /** A page of its own, all undefined. */
  public Page(int bytes) {
    this.bytes = bytes;
    words = new long[Math.ceilDiv(bytes, Long.BYTES)];
    undefined = new long[words.length];
    Arrays.fill(undefined, -1);
  }

  public static long maskOf(int bytes) {
    return -1L >>> -(bytes * Byte.SIZE);
  }

  public long get(int at, long mask) {
    return words[at >>> 3] >>> (at << 3) & mask;
  }

  public long undefinedBits(int at, long mask) {
    return undefined == null ? 0 : undefined[at >>> 3] >>> (at << 3) & mask;
  }

  public @Nullable Origin origin(int at) {
    return origins == null ? null : origins[at >>> 3];
  }

  /** Copies whole words that are all defined, or else does nothing and returns false. */
  public boolean copyDefined(int at, Page to, int place, int count) {
    if ((at | place | count) % Long.BYTES != 0 || !isDefined(at, count)) {
      return false;
    }
    for (int i = 0; i < count >>> 3; i++) {
      to.words[(place >>> 3) + i] = words[(at >>> 3) + i];
    }
    if (to.undefined != null) {
      for (int i = 0; i < count >>> 3; i++) {
        to.undefined[(place >>> 3) + i] = 0;
      }
    }
    return true;
  }

  /** Whether the words that hold {@code count} bytes from {@code at} are defined. */
  public boolean isDefined(int at, int count) {
    long[] bits = undefined;
    if (bits == null) {
      return true;
    }
    long any = 0;
    for (int word = at >>> 3, end = (at + count + Long.BYTES - 1) >>> 3; word < end; word++) {
      any |= bits[word];
    }
    return any == 0;
  }

  /**
   * Whether the bytes are defined that a regular stencil touches, with its first lane {@code at}.
   */
  public boolean isDefined(int at, Stencil stencil) {
    long[] bits = undefined;
    if (bits == null
        || (stencil.end - stencil.start <= MOST_SCANNED
            && isDefined(at + stencil.start, stencil.end - stencil.start))) {
      return true;
    }
    int second = stencil.bytes > Long.BYTES ? 1 : 0;
    long any = 0;
    for (int rest = stencil.lanes; rest != 0; rest &= rest - 1) {
      int place = at + (int) stencil.offsets[Integer.numberOfTrailingZeros(rest)];
      any |= (bits[place >>> 3] | bits[(place >>> 3) + second]) >>> (place << 3);
    }
    return (any & maskOf(Math.min(stencil.bytes, Long.BYTES))) == 0;
  }

  /** Sets the bits, from {@code index} on, of those of some bytes that are not wholly defined. */
  void findUndefined(int at, int count, BitSet found, int index) {
    for (int i = 0; i < count; ) {
      int run = Math.min(count - i, Long.BYTES - (at + i) % Long.BYTES);
      long bits = undefinedBits(at + i, maskOf(run));
      if (bits == maskOf(run)) {
        found.set(index + i, index + i + run);
      } else {
        for (int rest = 0; bits != 0; rest++, bits >>>= Byte.SIZE) {
          found.set(index + i + rest, (bits & 0xff) != 0);
        }
      }
      i += run;
    }
  }

  /** Stores a defined value, and tells whether that changed anything. */
  public boolean put(int at, long mask, long value) {
    int word = at >>> 3;
    long field = mask << (at << 3);
    long change = (words[word] ^ value << (at << 3)) & field;
    words[word] ^= change;
    if (undefined != null) {
      change |= undefined[word] & field;
      undefined[word] &= ~field;
    }
    return change != 0;
  }

  /** The same for whole words that are defined in another page. */
  public boolean putWords(int at, Page from, int place, int count) {
    long change = 0;
    for (int i = 0; i < count >>> 3; i++) {
      int word = (at >>> 3) + i;
      long value = from.words[(place >>> 3) + i];
      change |= words[word] ^ value;
      words[word] = value;
      if (undefined != null) {
        change |= undefined[word];
        undefined[word] = 0;
      }
    }
    return change != 0;
  }

  /** Stores a value of which {@code unknown} bits are undefined. Those count as equal. */
  public boolean put(int at, long mask, long value, long unknown, @Nullable Origin origin) {
    if (unknown == 0) {
      return put(at, mask, value);
    }
    boolean changed =
        undefinedBits(at, mask) != unknown || ((get(at, mask) ^ value) & mask & ~unknown) != 0;
    put(at, mask, value);
    if (undefined == null) {
      undefined = new long[words.length];
    }
    if (origins == null && origin != null) {
      origins = new Origin[words.length];
    }
    undefined[at >>> 3] |= unknown << (at << 3);
    if (origins != null) {
      origins[at >>> 3] = origin;
    }
    return changed;
  }

  /** Makes the words from {@code from} up to {@code to} unwritten again. */
  public void erase(int from, int to) {
    Arrays.fill(words, from, to, 0);
    Arrays.fill(Objects.requireNonNull(undefined), from, to, -1);
    if (origins != null) {
      Arrays.fill(origins, from, to, null);
    }
  }

  /** A copy of the first words. */
  public Page prefix(int count) {
    int length = count / Long.BYTES;
    var copy = new Page(count, Arrays.copyOf(words, length), null);
    if (undefined != null && !isDefined(0, count)) {
      copy.undefined = Arrays.copyOf(undefined, length);
      copy.origins = origins == null ? null : Arrays.copyOf(origins, length);
    }
    return copy;
  }

  /** Gives the page arrays of its own, and leaves the old ones as they are. */
  void own() {
    int length = Math.ceilDiv(bytes, Long.BYTES);
    words = Arrays.copyOf(words, length);
    undefined = undefined == null ? null : Arrays.copyOf(undefined, length);
    origins = origins == null ? null : origins.clone();
    borrowed = false;
  }

  /** The same for a page that is about to be overwritten whole. */
  void renew() {
    words = borrowed ? new long[Math.ceilDiv(bytes, Long.BYTES)] : words;
    undefined = null;
    origins = null;
    borrowed = false;
  }

  /** Takes the bytes of a page of the same size, until either is written. */
  void share(Page other) {
    words = other.words;
    undefined = other.undefined;
    origins = other.origins;
    borrowed = true;
    other.borrowed = true;
  }

  /** The page as it is now. It shares the arrays, which {@link #own} then leaves alone. */
  Page snapshot() {
    var snapshot = new Page(bytes, words, undefined);
    snapshot.origins = origins;
    return snapshot;
  }

  /** Marks bytes as defined. */
  void define(int from, int to) {
    long[] bits = undefined;
    if (bits == null) {
      return;
    }
    int at = from;
    while (at < to) {
      int count = Math.min(to - at, Long.BYTES - (at & 7));
      bits[at >>> 3] &= ~(maskOf(count) << (at << 3));
      at += count;
    }
    settle();
  }

  /** Drops the record of undefined bits once there are none. */
  void settle() {
    for (int at = 0; at < bytes; at += Long.BYTES) {
      if (undefinedBits(at, maskOf(Math.min(Long.BYTES, bytes - at))) != 0) {
        return;
      }
    }
    undefined = null;
    origins = null;
  }
}
