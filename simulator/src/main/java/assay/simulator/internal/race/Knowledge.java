package assay.simulator.internal.race;

/**
 * What synchronization passes from thread to thread: the accesses that a thread is ordered after,
 * and those of them that a fence has made safe to announce to the block, the cluster and the
 * device.
 */
public final class Knowledge {
  public static final Knowledge NONE = seeing(Clock.NONE);

  final Clock seen;
  final Clock blockFenced;
  final Clock clusterFenced;
  final Clock deviceFenced;
  final Views views;

  Knowledge(Clock seen, Clock blockFenced, Clock clusterFenced, Clock deviceFenced, Views views) {
    this.views = views;
    this.seen = seen;
    this.blockFenced = blockFenced;
    this.clusterFenced = clusterFenced;
    this.deviceFenced = deviceFenced;
  }

  static Knowledge seeing(Clock seen) {
    return new Knowledge(seen, Clock.NONE, Clock.NONE, Clock.NONE, Views.NONE);
  }

  static Knowledge viewing(Views views) {
    return new Knowledge(Clock.NONE, Clock.NONE, Clock.NONE, Clock.NONE, views);
  }

  static Knowledge viewing(View view, Clock clock) {
    return viewing(Views.of(view, clock));
  }

  static Knowledge fencing(Clock toBlock, Clock toCluster, Clock toDevice) {
    return new Knowledge(Clock.NONE, toBlock, toCluster, toDevice, Views.NONE);
  }

  /** The same fences and views, with other accesses seen. */
  Knowledge withSeen(Clock other) {
    return new Knowledge(other, blockFenced, clusterFenced, deviceFenced, views);
  }

  /** Only that these accesses are over. */
  public Knowledge over() {
    return viewing(View.OVER, seen.join(views.get(View.OVER)));
  }

  /**
   * What reaches another block of the cluster. Without a release of that scope, it sees only the
   * writes that were fenced.
   */
  public Knowledge abroad(boolean released) {
    return new Knowledge(
            released ? seen : clusterFenced,
            clusterFenced,
            clusterFenced,
            deviceFenced,
            views.abroad())
        .join(over());
  }

  public Knowledge join(Knowledge other) {
    if (this == other || other == NONE) {
      return this;
    }
    if (this == NONE) {
      return other;
    }
    var joined =
        new Knowledge(
            seen.join(other.seen),
            blockFenced.join(other.blockFenced),
            clusterFenced.join(other.clusterFenced),
            deviceFenced.join(other.deviceFenced),
            views.join(other.views));
    return isSameAs(joined) ? this : other.isSameAs(joined) ? other : joined;
  }

  private boolean isSameAs(Knowledge other) {
    return seen == other.seen
        && blockFenced == other.blockFenced
        && clusterFenced == other.clusterFenced
        && deviceFenced == other.deviceFenced
        && views == other.views;
  }
}
