package assay.simulator.internal.memory;

import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.simulator.internal.race.Shadow;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A block's shared memory: the driver's reserve, the dynamic part, then each static variable. */
public final class SharedMemory {
  /** Cooperative groups keeps barriers here, and sets them up by clearing bits one at a time. */
  public static final long RESERVED = Addresses.ofVariable(0, 0);

  public static final int RESERVED_BYTES = 1024;

  public static final long DYNAMIC = Addresses.ofVariable(1, 0);

  private final Region[] regions;
  private boolean reserveIsReady;

  /** {@code variables} are the static ones, with addresses from {@link #addressOf}. */
  public SharedMemory(Map<Symbol.Variable, Long> variables, String dynamicName, long dynamicBytes) {
    regions = new Region[variables.size() + 2];
    regions[0] = new Region("reserved shared memory", Space.SHARED, RESERVED, RESERVED_BYTES);
    regions[1] = new Region(dynamicName, Space.SHARED, DYNAMIC, dynamicBytes);
    variables.forEach(
        (variable, address) ->
            regions[Addresses.variableAt(address)] =
                new Region(variable.name, Space.SHARED, address, variable.bytes));
  }

  /** The address of a kernel's {@code index}-th static variable, at {@code offset} on a GPU. */
  public static long addressOf(int index, long offset) {
    return Addresses.ofVariable(index + 2, offset);
  }

  public void erase() {
    reserveIsReady = false;
    for (int i = 1; i < regions.length; i++) {
      erase(regions[i]);
    }
  }

  public @Nullable Region nearest(long address) {
    int index = Addresses.variableAt(address);
    if (index == 0 && !reserveIsReady) {
      erase(regions[0]);
      Arrays.fill(Objects.requireNonNull(regions[0].page(0).undefined), 0);
      reserveIsReady = true;
    }
    return index >= 0 && index < regions.length ? regions[index] : null;
  }

  private static void erase(Region region) {
    Page page = region.page(0);
    page.erase(0, page.words.length);
    if (page.shadow == null) {
      page.shadow = new Shadow(-region.lead, page.bytes);
    } else {
      page.shadow.clear();
    }
  }
}
