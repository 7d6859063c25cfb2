package assay.simulator.internal.engine;

import org.jspecify.annotations.Nullable;

/** An instruction that ends a {@link Segment}: it may move its lanes, or hold them up. */
public abstract class Control {
  public final Op.Site site;

  protected Control(Op.Site site) {
    this.site = site;
  }

  /**
   * Executes the instruction in {@code warp.lanes}.
   *
   * @return where they go next, or null if they have exited or been handed to the warp's paths
   */
  protected abstract @Nullable Segment transfer(Warp warp, Segment from);
}
