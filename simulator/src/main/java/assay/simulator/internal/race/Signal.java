package assay.simulator.internal.race;

/** What the strong writes to one location announce to whoever reads it. */
final class Signal {
  private int number = -1;
  private Clock toDevice = Clock.NONE;
  private Clock toCluster = Clock.NONE;
  private Views proxied = Views.NONE;
  private Knowledge toBlock = Knowledge.NONE;
  private int block = -1;

  /** An atomic passes on what it found; a store {@code replaces} it. */
  void announce(WarpClock writer, int lane, Reach reach, boolean release, boolean replaces) {
    if (replaces) {
      toDevice = Clock.NONE;
      proxied = Views.NONE;
    }
    if (replaces || writer.block.reachTo(block) == Reach.DEVICE) {
      toCluster = Clock.NONE;
    }
    if (replaces || block != writer.block.block) {
      toBlock = Knowledge.NONE;
      block = writer.block.block;
    }
    Knowledge known = release ? writer.release(1 << lane) : writer.releaseFenced(1 << lane);
    Clock near = release ? known.seen.join(known.blockFenced) : known.blockFenced;
    toBlock = toBlock.join(known.withSeen(near));
    if (writer.block.isLeftBy(reach)) {
      proxied = proxied.join(known.views.abroad());
    }
    if (reach.covers(Reach.CLUSTER) && writer.block.isLeftBy(Reach.CLUSTER)) {
      toCluster = toCluster.join(release ? near : known.clusterFenced);
    }
    if (reach == Reach.DEVICE) {
      toDevice = toDevice.join(release ? near : known.deviceFenced);
    }
  }

  /** Any strong read orders what follows it. Only loads through L1 also need an acquire. */
  void observe(WarpClock reader, int lanes) {
    Timeline timeline = reader.block.timeline;
    if (number < 0) {
      number = timeline.newSignal();
    }
    var news = Knowledge.seeing(toDevice.join(Clock.of(Clock.signal(number), timeline.tick())));
    if (proxied != Views.NONE) {
      news = news.join(Knowledge.viewing(proxied));
    }
    if (toCluster != Clock.NONE && reader.block.reachTo(block) != Reach.DEVICE) {
      news = news.join(Knowledge.seeing(toCluster));
    }
    reader.learn(lanes, block == reader.block.block ? news.join(toBlock) : news);
  }

  /** Whether the lane has read this location, or heard of a read, since a strong access to it. */
  boolean observedSince(Access earlier, WarpClock clock, int lane) {
    return number >= 0 && earlier.time < clock.seen(lane, Clock.signal(number), 0, 0);
  }
}
