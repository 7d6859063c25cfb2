package assay.simulator.internal.race;

/** The state of an {@code mbarrier} object. */
public final class Mbarrier {
  public static final int LARGEST_COUNT = (1 << 20) - 1;

  private long expected;
  private long pending;
  private long bytes;
  private Completion phase;
  private boolean hasCopies;
  private Knowledge gathered = Knowledge.NONE;
  private Knowledge completed = Knowledge.NONE;

  public Mbarrier(long count, WarpClock clock) {
    phase = Completion.first(clock);
    expected = count;
    pending = count;
  }

  /** The token that an arrival returns: the phase, and above it the pending count. */
  public long token() {
    return pending << Integer.SIZE | (phase.number() & 1);
  }

  public long pending() {
    return pending;
  }

  /** Adds to what the waiters of this phase will be ordered after. */
  public void carry(Knowledge news) {
    gathered = gathered.join(news);
  }

  /** Counts arrivals, of which the {@code dropped} ones take no part in later phases. */
  public void arrive(long count, long dropped) {
    expected -= dropped;
    pending -= count;
    advanceIfComplete();
  }

  /** Expects more bytes, or with a negative number counts bytes that have come. */
  public void expect(long more) {
    bytes += more;
    advanceIfComplete();
  }

  /** The end of a copy whose bytes are about to be counted. */
  public Completion admitCopy() {
    hasCopies = true;
    return phase;
  }

  public boolean lacksOnlyBytes() {
    return pending == 0;
  }

  /** What keeps the phase from ending. */
  public String describe() {
    if (pending > 0) {
      return "an mbarrier has %s of the %s arrivals that it needs"
          .formatted(expected - pending, expected);
    }
    return bytes > 0
        ? "an mbarrier's transaction count is %s bytes more than its copies bring".formatted(bytes)
        : "an mbarrier's transaction count is %s bytes less than its copies bring"
            .formatted(-bytes);
  }

  /** Whether the phase with this parity, which is the current one or the one before, is over. */
  public boolean isOver(long parity) {
    return ((phase.number() ^ parity) & 1) != 0;
  }

  public Knowledge completed() {
    return completed;
  }

  /** Whether a warp is ordered after all that ended the last phase, and so must find it over. */
  public boolean isKnownTo(WarpClock clock) {
    return clock.release(-1).seen.covers(completed.seen);
  }

  private void advanceIfComplete() {
    if (pending == 0 && bytes == 0) {
      gathered = hasCopies ? gathered.join(phase.news()) : gathered;
      hasCopies = false;
      phase = phase.next();
      pending = expected;
      completed = gathered;
    }
  }
}
