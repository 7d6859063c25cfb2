package assay.cuda.internal.run;

import assay.cuda.internal.plan.Machine;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Estimate;
import java.util.function.IntConsumer;

/** The queue of a simulator. What it times is only sampled, and computes nothing. */
public final class EstimatingQueue extends Queue {
  private final CheckingDevice device;
  private final boolean overlap;

  public EstimatingQueue(CheckingDevice device, boolean overlap) {
    super(device);
    this.device = device;
    this.overlap = overlap && Machine.canOverlap(device.limits());
  }

  public Estimate estimate(Runnable call) {
    return device.estimate(call, overlap);
  }

  /** Every call and every replay would get the same estimate. */
  @Override
  public double time(int calls, int replays, IntConsumer call) {
    return estimate(() -> call.accept(0)).microseconds();
  }
}
