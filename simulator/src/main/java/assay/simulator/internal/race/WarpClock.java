package assay.simulator.internal.race;

import java.util.Arrays;
import java.util.List;

/**
 * What the threads of a warp are ordered after. Barriers and whole-warp synchronization are single
 * times; vector clocks come into play only for flags, fences and parts of a warp.
 */
public final class WarpClock {
  private static final int LANES = Integer.SIZE;

  final BlockClock block;
  final int warp;

  /** The warp's accesses before this time are ordered before all its lanes. */
  private long synced;

  /** The same for an exchange such as a shuffle, which holds back only later writes. */
  private long met;

  /** When it last loaded, through L1, memory that the launch writes. */
  private long cached;

  private final long[] metAt = new long[LANES];
  private final int[] metWith = new int[LANES];

  private final Knowledge[] known = new Knowledge[LANES];

  /** When each lane last fenced its own accesses, which {@link #known} leaves out. */
  private final long[] blockFence = new long[LANES];

  private final long[] clusterFence = new long[LANES];
  private final long[] deviceFence = new long[LANES];
  private boolean informed = true;

  public WarpClock(BlockClock block, int warp) {
    this.block = block;
    this.warp = warp;
    forget();
  }

  /** Starts over for a new block. Old times are harmless, as the timeline only moves on. */
  public void forget() {
    if (informed) {
      Arrays.fill(known, Knowledge.NONE);
      Arrays.fill(blockFence, 0);
      Arrays.fill(clusterFence, 0);
      Arrays.fill(deviceFence, 0);
      informed = false;
    }
  }

  /**
   * {@code bar.warp.sync} among {@code lanes}, which also waited for all others to exit if {@code
   * whole}.
   */
  public void synchronize(int lanes, boolean whole) {
    if (whole) {
      share(lanes);
      synced = block.timeline.tick();
    } else {
      learn(lanes, release(lanes));
    }
  }

  /**
   * A shuffle or a vote among {@code lanes}. PTX promises no memory order for it, so a lane may
   * still read stale data afterwards. But it carries news, as when a ticket is broadcast, and no
   * write can overtake an access that came before it.
   */
  public void meet(int lanes, boolean whole) {
    share(lanes);
    long time = block.timeline.tick();
    if (whole) {
      met = time;
      return;
    }
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      metAt[lane] = time;
      metWith[lane] = lanes;
    }
  }

  /** Everything that {@code lanes} have done or are ordered after. */
  public Knowledge release(int lanes) {
    long time = block.timeline.tick();
    long key = Clock.threads(block.block);
    Clock own = lanes == -1 ? Clock.of(key, warp, time) : Clock.of(key, warp, lanes, time);
    return gather(lanes).join(block.common).join(Knowledge.seeing(floors().join(own)));
  }

  /** That all is over which some warps of one block have done or are ordered after. */
  public static Knowledge over(List<WarpClock> warps) {
    BlockClock block = warps.getFirst().block;
    Knowledge all = block.common;
    int numbers = 0;
    for (WarpClock each : warps) {
      numbers |= 1 << each.warp;
    }
    long key = Clock.threads(block.block);
    Clock over =
        Clock.ofWarps(key, numbers, block.timeline.tick())
            .join(Clock.of(key, block.barrier))
            .join(all.seen)
            .join(all.views.get(View.OVER));
    for (WarpClock each : warps) {
      Knowledge known = each.gather(-1);
      over = over.join(known.seen).join(known.views.get(View.OVER));
    }
    return Knowledge.viewing(View.OVER, over);
  }

  /** What a fence has made safe for {@code lanes} to announce to their block. */
  public Knowledge releaseFenced(int lanes) {
    Knowledge all = gather(lanes).join(block.common);
    return all.withSeen(all.blockFenced);
  }

  /** The copies that {@code lanes} have tied to an mbarrier so far. */
  public Knowledge releaseCopies(int lanes) {
    long time = block.timeline.tick();
    return Knowledge.seeing(Clock.of(Clock.copies(block.block), warp, lanes, time));
  }

  public void learn(int lanes, Knowledge news) {
    if (news == Knowledge.NONE) {
      return;
    }
    informed = true;
    Knowledge before = Knowledge.NONE;
    Knowledge after = news;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      if (known[lane] != before) {
        before = known[lane];
        after = before.join(news);
      }
      known[lane] = after;
    }
  }

  public void fence(int lanes, Reach reach) {
    long time = block.timeline.tick();
    Clock common = block.common.seen.join(floors());
    boolean toCluster = reach.covers(Reach.CLUSTER) && block.isLeftBy(Reach.CLUSTER);
    for (int rest = lanes; rest != 0; ) {
      Knowledge before = known[Integer.numberOfTrailingZeros(rest)];
      Clock fenced = before.seen.join(common);
      var after =
          before.join(
              Knowledge.fencing(
                  fenced,
                  toCluster ? fenced : Clock.NONE,
                  reach == Reach.DEVICE ? fenced : Clock.NONE));
      for (int lane = 0; lane < LANES; lane++) {
        if ((rest >>> lane & 1) != 0 && known[lane] == before) {
          known[lane] = after;
          blockFence[lane] = time;
          clusterFence[lane] = toCluster ? time : clusterFence[lane];
          deviceFence[lane] = reach == Reach.DEVICE ? time : deviceFence[lane];
          rest &= ~(1 << lane);
        }
      }
    }
    informed = true;
  }

  /** A fence of device scope that acquires. */
  public void flush(int lanes) {
    block.flushed = block.timeline.tick();
    acquire(lanes);
  }

  /** Notes a load that brings memory which the launch writes into L1. */
  public void fillCache() {
    cached = block.timeline.now;
  }

  /**
   * A ticket needs no fence after it if one came just before it, as in CUDA's own example. That
   * fence empties L1, unless a load has filled it since.
   */
  public void drawTicket(int lanes) {
    if (block.flushed > cached) {
      acquire(lanes);
    }
  }

  /**
   * Has loads through L1 see all that {@code lanes} are ordered after, if the scope asks for it.
   */
  public void acquire(int lanes, Reach reach) {
    if (block.isLeftBy(reach)) {
      acquire(lanes);
    }
  }

  private void acquire(int lanes) {
    Clock seen = lanes == 0 ? Clock.NONE : gather(lanes).seen.join(block.common.seen);
    if (seen != Clock.NONE) {
      learn(lanes, Knowledge.viewing(View.CACHE, seen));
    }
  }

  /** The same for bulk copies, and with the lanes' own accesses. */
  public void fenceProxy(int lanes, boolean shared, boolean global) {
    Clock seen = release(lanes).seen;
    learn(
        lanes,
        Knowledge.viewing(
            Views.of(View.ASYNC_SHARED, shared ? seen : Clock.NONE)
                .join(Views.of(View.ASYNC_GLOBAL, global ? seen : Clock.NONE))));
  }

  /** What such a fence for shared memory would show to those who hear of it. */
  public Knowledge viewForProxy(int lanes) {
    return Knowledge.viewing(View.ASYNC_SHARED, release(lanes).seen);
  }

  /** The first half of the same for tensor maps. */
  public void releaseMaps(int lanes) {
    learn(lanes, Knowledge.viewing(View.RELEASED_MAPS, release(lanes).seen));
  }

  public void acquireMaps(int lanes) {
    Views views = gather(lanes).views.join(block.common.views);
    learn(lanes, Knowledge.viewing(View.MAPS, views.get(View.RELEASED_MAPS)));
  }

  /** Whether anything that the launch's {@code other}-th block did is ordered before a lane. */
  public boolean hasHeardFrom(int other, int lane) {
    long key = Clock.threads(other);
    return known[lane].seen.mentions(key)
        || block.common.seen.mentions(key)
        || known[lane].views.get(View.OVER).mentions(key)
        || block.common.views.get(View.OVER).mentions(key);
  }

  /** Those of {@code lanes} of {@code earlier} that {@code lane} does not know to be over. */
  public int unfinished(Access earlier, int lanes, int lane) {
    return unordered(earlier, lanes, lane, true);
  }

  /** An event in {@code lanes}, of which others also hear through those lanes' later copies. */
  public Access mark(int instruction, int lanes) {
    var mark = new Access(this, instruction, Access.Mode.READ, Manner.PLAIN, Reach.NONE, 1, lanes);
    mark.tie(this, lanes);
    return mark;
  }

  /** Whether {@code lane} is ordered after a {@link #mark} in any of the lanes that made it. */
  public boolean isAfter(Access mark, int lane) {
    return unordered(mark, mark.lanes, lane, true) != mark.lanes;
  }

  /** Those of {@code lanes} of {@code write} that {@code lane} follows, but has not acquired. */
  int unacquired(Access write, int lanes, int lane) {
    int ordered = lanes & ~outside(known[lane].seen, block.common.seen, write, lanes);
    return outside(View.CACHE, write, ordered, lane);
  }

  /** Those of {@code lanes} of {@code earlier} that are not in a view of {@code lane}. */
  int outside(View view, Access earlier, int lanes, int lane) {
    return outside(known[lane].views.get(view), block.common.views.get(view), earlier, lanes);
  }

  private static int outside(Clock one, Clock other, Access earlier, int lanes) {
    int outside = 0;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Integer.numberOfTrailingZeros(rest);
      outside |= one.knows(earlier, lane) || other.knows(earlier, lane) ? 0 : 1 << lane;
    }
    return outside;
  }

  /** Whether a relaxed write by this warp could announce anything. */
  boolean mayHaveFenced() {
    return informed || block.common != Knowledge.NONE;
  }

  /** Hands what the lanes know to the block. */
  Knowledge surrender() {
    Knowledge all = gather(-1);
    forget();
    return all;
  }

  /** Whether every lane of {@code earlier} is ordered before every lane of this warp. */
  boolean follows(Access earlier) {
    return earlier.block == block.block
        && (earlier.time < block.barrier || (earlier.warp == warp && earlier.time < synced));
  }

  /** Those of {@code lanes} of {@code earlier} that are not ordered before {@code lane}. */
  int unordered(Access earlier, int lanes, int lane, boolean writing) {
    int unordered =
        earlier.completion == null
            ? unseen(earlier, lanes, lane, writing)
            : outside(known[lane].seen, block.common.seen, earlier, lanes);
    return unordered != 0 && writing ? outside(View.OVER, earlier, unordered, lane) : unordered;
  }

  private int unseen(Access earlier, int lanes, int lane, boolean writing) {
    boolean sameBlock = earlier.block == block.block;
    boolean sameWarp = sameBlock && earlier.warp == warp;
    long floor = sameBlock ? block.barrier : 0;
    if (sameWarp) {
      floor = Math.max(floor, writing ? Math.max(synced, met) : synced);
    }
    int unordered = 0;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int other = Integer.numberOfTrailingZeros(rest);
      long time = earlier.finished(other);
      boolean ordered =
          time < floor
              || (sameWarp && other == lane && time != Access.NEVER)
              || (sameWarp && writing && time < metAt[lane] && (metWith[lane] >>> other & 1) != 0)
              || time < seen(lane, Clock.threads(earlier.block), earlier.warp, other)
              || earlier.tied(other) < seen(lane, Clock.copies(earlier.block), earlier.warp, other);
      unordered |= ordered ? 0 : 1 << other;
    }
    return unordered;
  }

  long seen(int lane, long key, int otherWarp, int otherLane) {
    return mayHaveFenced()
        ? Math.max(
            known[lane].seen.time(key, otherWarp, otherLane),
            block.common.seen.time(key, otherWarp, otherLane))
        : 0;
  }

  private void share(int lanes) {
    if (informed) {
      Knowledge all = gather(lanes);
      for (int rest = lanes; rest != 0; rest &= rest - 1) {
        int lane = Integer.numberOfTrailingZeros(rest);
        known[lane] = all;
        blockFence[lane] = 0;
        clusterFence[lane] = 0;
        deviceFence[lane] = 0;
      }
    }
  }

  private Knowledge gather(int lanes) {
    if (!informed) {
      return Knowledge.NONE;
    }
    Knowledge all = Knowledge.NONE;
    Knowledge previous = Knowledge.NONE;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      Knowledge next = known[Integer.numberOfTrailingZeros(rest)];
      all = next == previous ? all : all.join(next);
      previous = next;
    }
    Clock toBlock = fences(lanes, blockFence);
    return toBlock == Clock.NONE
        ? all
        : all.join(
            Knowledge.fencing(
                toBlock,
                block.isLeftBy(Reach.CLUSTER) ? fences(lanes, clusterFence) : Clock.NONE,
                fences(lanes, deviceFence)));
  }

  private Clock fences(int lanes, long[] times) {
    Clock all = Clock.NONE;
    for (int rest = lanes; rest != 0; ) {
      long time = times[Integer.numberOfTrailingZeros(rest)];
      int same = 0;
      for (int lane = 0; lane < LANES; lane++) {
        same |= times[lane] == time ? rest & 1 << lane : 0;
      }
      all = time == 0 ? all : all.join(Clock.of(Clock.threads(block.block), warp, same, time));
      rest &= ~same;
    }
    return all;
  }

  private Clock floors() {
    long key = Clock.threads(block.block);
    return Clock.of(key, block.barrier).join(Clock.of(key, warp, synced));
  }
}
