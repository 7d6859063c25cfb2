package assay.simulator.internal.race;

/**
 * What synchronization passes from thread to thread: the accesses that a thread is ordered after,
 * and those of them that a fence has made safe to announce to the block and to the device.
 */
public final class Knowledge {
  public static final Knowledge NONE = new Knowledge(Clock.NONE, Clock.NONE, Clock.NONE);

  final Clock seen;
  final Clock blockFenced;
  final Clock deviceFenced;

  Knowledge(Clock seen, Clock blockFenced, Clock deviceFenced) {
    this.seen = seen;
    this.blockFenced = blockFenced;
    this.deviceFenced = deviceFenced;
  }

  static Knowledge seeing(Clock seen) {
    return new Knowledge(seen, Clock.NONE, Clock.NONE);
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
        deviceFenced.join(other.deviceFenced));
  }
}
