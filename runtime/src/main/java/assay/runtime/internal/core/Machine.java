package assay.runtime.internal.core;

import assay.reference.device.CheckingDevice;
import assay.reference.device.Hosting;
import assay.runtime.internal.order.Work;
import assay.runtime.report.Supervisor;
import org.jspecify.annotations.Nullable;

/** What all processes on one device share. Its monitor is held during every call. */
public final class Machine {
  public final CheckingDevice device;
  public final Hosting hosting;
  public final Specs specs;
  public final Reports reports;

  /** The launch that the device ran last. */
  public @Nullable Work lastLaunch;

  public Machine(CheckingDevice device, Supervisor supervisor) {
    this.device = device;

    hosting = device.hosting();
    specs = new Specs(device.limits());
    reports = new Reports(supervisor);
  }
}
