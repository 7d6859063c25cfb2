package assay.files.io;

import assay.reference.BadInputException;
import java.lang.foreign.MemorySegment;

/** Limits that hold in every format. They are far above real models, and fit a 256 MB heap. */
public final class Limits {
  public static final int MAX_RANK = 32;
  public static final int MAX_NAME_BYTES = 4096;

  private static final int MAX_ITEMS = 2_000_000;
  private static final int MAX_TEXT_BYTES = 32 << 20;

  private int items;
  private long textBytes;

  /** Counts what a file makes its reader keep, in items of about a short name's size. */
  public void count(int more) {
    items += more;
    if (items > MAX_ITEMS) {
      throw new BadInputException(
          "its nodes, tensors and names pass the limit of " + MAX_ITEMS + " items");
    }
  }

  /** Counts a name, and decodes it. */
  public String name(MemorySegment utf8) {
    if (utf8.byteSize() > MAX_NAME_BYTES) {
      throw new BadInputException(
          "a name is " + utf8.byteSize() + " bytes long; the limit is " + MAX_NAME_BYTES);
    }
    return keep(Mapped.utf8(utf8));
  }

  /** Counts a name that the reader made. */
  public String keep(String name) {
    count(1);
    textBytes += name.length();
    if (textBytes > MAX_TEXT_BYTES) {
      throw new BadInputException("its names pass the limit of " + MAX_TEXT_BYTES + " bytes");
    }
    return name;
  }
}
