package assay.simulator.internal.time;

import assay.reference.device.Estimate;
import assay.reference.device.Launch;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.memory.GlobalMemory;
import java.util.Map;

/** Adds up the estimates of launches that follow one another. */
public final class Estimator {
  private final DeviceFile device;
  private final GlobalMemory memory;
  private final boolean overlap;
  private final Residents residents = Residents.none();
  private Estimate total;

  public Estimator(DeviceFile device, GlobalMemory memory, boolean overlap) {
    this.device = device;
    this.memory = memory;
    this.overlap = overlap;
    total = new Estimate(device.limits().name(), 0, Map.of());
  }

  public void add(Program program, Launch launch) {
    Demand demand = Demand.of(program, launch, memory, device.limits(), residents, overlap);
    total = total.plus(new TimeModel(device).estimate(demand));
  }

  public Estimate total() {
    return total;
  }
}
