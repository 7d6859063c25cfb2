package assay.simulator.internal.time;

import assay.simulator.internal.memory.Region;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * What the launches of one call have put into L2 so far.
 *
 * @param warm the buffers that were written, and so start there
 * @param spans the sectors that each buffer takes, given that L2 keeps whole lines
 */
public record Residents(Set<Region> warm, Map<Region, Double> spans) {
  public static Residents none() {
    return new Residents(new HashSet<>(), new HashMap<>());
  }
}
