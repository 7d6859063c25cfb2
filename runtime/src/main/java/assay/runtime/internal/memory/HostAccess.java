package assay.runtime.internal.memory;

import assay.runtime.internal.order.Use;
import java.util.function.Supplier;

/** A read or a write by the program's own code. Finding its {@code place} takes time. */
public record HostAccess(long address, boolean writes, Supplier<String> place) {
  boolean racesWith(Use use) {
    return (writes || use.writes()) && use.overlap(address, 1).isPresent();
  }
}
