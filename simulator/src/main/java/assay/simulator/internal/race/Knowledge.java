package assay.simulator.internal.race;

/**
 * What synchronization passes from thread to thread: the accesses that a thread is ordered after,
 * and those of them that a fence has made safe to announce to the block and to the device.
 */
public final class Knowledge {
  public static final Knowledge NONE =
      new Knowledge(Clock.NONE, Clock.NONE, Clock.NONE, Views.NONE);

  final Clock seen;
  final Clock blockFenced;
  final Clock deviceFenced;
  final Views views;

  Knowledge(Clock seen, Clock blockFenced, Clock deviceFenced, Views views) {
    this.views = views;
    this.seen = seen;
    this.blockFenced = blockFenced;
    this.deviceFenced = deviceFenced;
  }

  static Knowledge seeing(Clock seen) {
    return new Knowledge(seen, Clock.NONE, Clock.NONE, Views.NONE);
  }

  static Knowledge viewing(Views views) {
    return new Knowledge(Clock.NONE, Clock.NONE, Clock.NONE, views);
  }

  public Knowledge join(Knowledge other) {
    if (this == other || other == NONE) {
      return this;
    }
    if (this == NONE) {
      return other;
    }
    return new Knowledge(
        seen.join(other.seen),
        blockFenced.join(other.blockFenced),
        deviceFenced.join(other.deviceFenced),
        views.join(other.views));
  }
}
