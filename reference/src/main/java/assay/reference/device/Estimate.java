package assay.reference.device;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/**
 * What a model says that some launches take on a GPU. It is no measurement.
 *
 * @param device the GPU that is modelled
 * @param limits the microseconds that each limit alone would take; they overlap in part
 */
public record Estimate(String device, double microseconds, Map<Limit, Double> limits) {
  public Estimate {
    var all = new EnumMap<Limit, Double>(Limit.class);
    for (Limit limit : Limit.values()) {
      all.put(limit, limits.getOrDefault(limit, 0.0));
    }
    limits = Collections.unmodifiableMap(all);
  }

  /** What can hold a launch back. */
  public enum Limit {
    /** The fixed cost of starting a kernel and ending it. */
    LAUNCH,
    /** The rate at which blocks are handed out. */
    BLOCK_RATE,
    /** Warps wait for their own loads and results, and too few others run meanwhile. */
    LATENCY,
    DRAM,
    L2,
    /** A multiprocessor's path to L1, shared and constant memory, which shuffles take too. */
    LOAD_STORE,
    /** One instruction a cycle from each scheduler. */
    ISSUE,
    /** The pipes for bit operations, integer products and conversions. */
    INTEGER,
    /** The pipes for division, transcendental functions and doubles. */
    SPECIAL,
    TENSOR_CORES;

    /** As in reports: {@code dram}, {@code load-store}. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** The limit that binds: the largest. */
  public Limit limit() {
    return Collections.max(limits.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  /** These launches, and then the others. */
  public Estimate plus(Estimate other) {
    var sums = new EnumMap<>(limits);
    other.limits.forEach((limit, time) -> sums.merge(limit, time, Double::sum));
    return new Estimate(device, microseconds + other.microseconds, sums);
  }
}
