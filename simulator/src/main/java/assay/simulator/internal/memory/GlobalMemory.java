package assay.simulator.internal.memory;

import assay.ptx.Space;
import assay.reference.CannotCheckException;
import assay.reference.device.Hosting;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The buffers and global variables of one device, by address. */
public final class GlobalMemory {
  /** Buffers are sparse, so they may be larger than a real GPU's. */
  private static final long LARGEST_BUFFER = 1L << 38;

  private static final int MOST_BUFFERS = 1 << 22;

  /** An address is reused only after this many others were freed, so stale pointers show. */
  private static final int QUARANTINE = 4096;

  public final LaunchesAhead ahead = new LaunchesAhead();

  /** What {@code %envreg1} and {@code %envreg2} give a cooperative launch, and 0 in any other. */
  public long gridWorkspace;

  private final PlacedRegions placed = new PlacedRegions();
  private final List<@Nullable Region> regions = new ArrayList<>();
  private final Deque<Integer> freed = new ArrayDeque<>();
  private int journals;

  public Region allocate(String name, long bytes) {
    if (bytes > LARGEST_BUFFER || regions.size() - freed.size() >= MOST_BUFFERS) {
      throw new CannotCheckException(
          "the simulator is out of memory: '" + name + "' needs " + bytes + " bytes");
    }
    int index = freed.size() > QUARANTINE ? freed.remove() : regions.size();
    long address = (long) (index + Addresses.FIRST_BUFFER) << Addresses.WINDOW_SHIFT;
    var region = new Region(name, Space.GLOBAL, address, bytes);
    if (index == regions.size()) {
      regions.add(region);
    } else {
      regions.set(index, region);
    }
    return region;
  }

  /** Adds a region at an address of the host's, or in the slot of a region of no bytes. */
  public Region place(String name, long address, long bytes) {
    var region = new Region(name, Space.GLOBAL, address, bytes);
    placed.add(region);
    return region;
  }

  /** Places the host's memory, whose pages are fetched when they are first touched. */
  public Region borrow(Hosting.Loan loan) {
    Region region = place(loan.name(), loan.address(), loan.bytes());
    region.source = loan.memory();
    return region;
  }

  public void free(Region region) {
    if (inSlot(region.address) == region) {
      int index = (int) (region.address >>> Addresses.WINDOW_SHIFT) - Addresses.FIRST_BUFFER;
      regions.set(index, null);
      freed.add(index);
    } else {
      placed.remove(region);
    }
  }

  public void clear() {
    ahead.end();
    placed.clear();
    regions.clear();
    freed.clear();
  }

  /** The live region in whose slot an address lies, or null. */
  public @Nullable Region nearest(long address) {
    Region region = inSlot(address);
    if (region != null && region.bytes > 0) {
      return region;
    }
    Region other = placed.nearest(address);
    return other == null ? region : other;
  }

  /** How much of a range lies before a placed region that adjoins the range's first one. */
  public int beforeNextMapping(long address, int bytes) {
    Region first = placed.nearest(address);
    long room = first == null ? bytes : first.address + first.bytes - address;
    Region next = room > 0 && room < bytes ? placed.nearest(address + room) : null;
    return next != null && next != first && next.address == address + room ? (int) room : bytes;
  }

  private @Nullable Region inSlot(long address) {
    long index = Addresses.slot(address, Addresses.WINDOW_SHIFT) - Addresses.FIRST_BUFFER;
    return index >= 0 && index < regions.size() ? regions.get((int) index) : null;
  }

  /** Starts the record of a launch. */
  public Journal openJournal() {
    return new Journal(null, this);
  }

  int nextJournal() {
    return ++journals;
  }
}
