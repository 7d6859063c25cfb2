package assay.runtime.internal.kernel;

import assay.ptx.reading.Mangling;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.Dim3;
import assay.reference.device.Hosting;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Specs;
import assay.runtime.internal.core.Status;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A kernel of a module, with the attributes that the program has set. */
public final class Routine {
  /** In the order of {@code CUfunction_attribute}. */
  public enum Attribute {
    MOST_THREADS,
    SHARED_BYTES,
    CONSTANT_BYTES,
    LOCAL_BYTES,
    REGISTERS,
    PTX_VERSION,
    BINARY_VERSION,
    CACHE_MODE,
    MOST_DYNAMIC_SHARED,
    CARVEOUT,
    NEEDS_CLUSTER,
    CLUSTER_WIDTH,
    CLUSTER_HEIGHT,
    CLUSTER_DEPTH,
    LARGE_CLUSTERS,
    CLUSTER_POLICY
  }

  /** Any kernel has the registers for a block of this size. */
  private static final int SMALL_BLOCK = 256;

  private static final int USUAL_REGISTERS = 32;
  private static final int PERCENT = 100;

  public final String entry;
  public final String name;
  public final Code code;
  private final Machine machine;
  private final Map<Attribute, Integer> chosen = new EnumMap<>(Attribute.class);
  private @Nullable Kernel kernel;
  private Hosting.@Nullable Traits traits;

  Routine(Code code, String entry) {
    this.code = code;
    this.entry = entry;
    machine = code.machine;
    name = Mangling.readable(entry);
  }

  public Kernel kernel() {
    try {
      Hosting.Image image = code.image();
      if (kernel == null) {
        kernel = image.kernel(entry);
        code.adoptVariables();
      }
      return kernel;
    } catch (CannotCheckException | BadInputException e) {
      throw new CannotCheckException("kernel " + name + ": " + e.getMessage(), e);
    }
  }

  public KernelInfo info() {
    return machine.device.describe(kernel());
  }

  public List<Integer> parameterOffsets() {
    return traits().parameterOffsets();
  }

  /** The size of a cluster, if the kernel or one of its attributes has one. */
  public Optional<Dim3> cluster() {
    return chosen.containsKey(Attribute.CLUSTER_WIDTH)
        ? Optional.of(
            new Dim3(
                get(Attribute.CLUSTER_WIDTH),
                chosen.getOrDefault(Attribute.CLUSTER_HEIGHT, 1),
                chosen.getOrDefault(Attribute.CLUSTER_DEPTH, 1)))
        : traits().cluster();
  }

  public int get(Attribute attribute) {
    Hosting.Traits traits = traits();
    int unset =
        switch (attribute) {
          case MOST_THREADS ->
              (int)
                  (traits.mostThreads() > 0
                      ? traits.mostThreads()
                      : machine.specs.threadsFor(registers()));
          case SHARED_BYTES -> (int) info().staticSharedBytes();
          case CONSTANT_BYTES -> (int) traits.constantBytes();
          case LOCAL_BYTES -> traits.localBytes();
          case NEEDS_CLUSTER -> traits.cluster().isPresent() ? 1 : 0;
          case CLUSTER_WIDTH -> (int) traits.cluster().map(Dim3::x).orElse(0L).longValue();
          case CLUSTER_HEIGHT -> (int) traits.cluster().map(Dim3::y).orElse(0L).longValue();
          case CLUSTER_DEPTH -> (int) traits.cluster().map(Dim3::z).orElse(0L).longValue();
          case REGISTERS -> registers();
          case PTX_VERSION -> traits.target();
          case BINARY_VERSION -> machine.specs.limits.computeCapability();
          case MOST_DYNAMIC_SHARED ->
              Math.max(0, Specs.DEFAULT_SHARED - get(Attribute.SHARED_BYTES));
          case CARVEOUT -> -1;
          default -> 0;
        };
    return chosen.getOrDefault(attribute, unset);
  }

  public void set(Attribute attribute, int value) {
    Status.INVALID_VALUE.unless(
        switch (attribute) {
          case MOST_DYNAMIC_SHARED ->
              value >= 0
                  && value <= machine.specs.limits.maxSharedBytes() - info().staticSharedBytes();
          case CARVEOUT -> value >= -1 && value <= PERCENT;
          default -> attribute.compareTo(Attribute.CLUSTER_WIDTH) >= 0 && value >= 0;
        });
    chosen.put(attribute, value);
  }

  /** How many blocks a multiprocessor holds at once. As in CUDA, launch bounds play no part. */
  public int occupancy(long threads, long dynamicShared) {
    Status.INVALID_VALUE.unless(threads > 0);
    if (threads > Specs.MOST_THREADS
        || Long.compareUnsigned(dynamicShared, get(Attribute.MOST_DYNAMIC_SHARED)) > 0) {
      return 0;
    }
    return machine.specs.occupancy(
        threads, registers(), dynamicShared + info().staticSharedBytes());
  }

  /** Whether a block is small enough, without asking the assembler if that can be helped. */
  boolean takes(long threads) {
    return (threads <= SMALL_BLOCK && traits().mostThreads() == 0)
        || threads <= get(Attribute.MOST_THREADS);
  }

  Hosting.Traits traits() {
    if (traits == null) {
      traits = machine.hosting.traits(kernel());
    }
    return traits;
  }

  void reset() {
    kernel = null;
    chosen.clear();
  }

  private int registers() {
    OptionalInt registers = machine.hosting.registers(kernel());
    if (registers.isEmpty()) {
      machine.reports.unchecked(
          "the registers of %s, since no ptxas on PATH tells them; %s are assumed"
              .formatted(name, USUAL_REGISTERS));
    }
    return registers.orElse(USUAL_REGISTERS);
  }
}
