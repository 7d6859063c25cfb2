package assay.simulator.internal.simd;

import assay.reference.simd.Simd;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Tells when a vector routine is worth calling. Until the JIT compiler has compiled it, it is many
 * times slower than plain code. So once plain code has done enough of its work, a thread of its own
 * calls it until it is fast. Where it never gets fast, it is never used.
 */
public enum Warmup {
  FUSE(4_000_000),
  FLUSHING(4_000_000),
  WIDEN(6_000_000),
  HALVES(500_000),
  DOT(2_000_000),
  TO_FLOAT(6_000_000),
  FLOAT_TILES(10_000),
  INTEGER_TILES(15_000);

  private static final int SAMPLE = 64;

  /** The calls of the plain code that take about as long as a rehearsal. */
  private final int worthwhileCalls;

  @SuppressWarnings("ImmutableEnumChecker") // The JIT compiler's state is the process's too.
  private final State state = new State();

  private static final class State {
    final AtomicBoolean started = new AtomicBoolean();
    volatile boolean ready;

    /** Threads may lose counts, which only delays the start. */
    int calls;
  }

  Warmup(int worthwhileCalls) {
    this.worthwhileCalls = worthwhileCalls;
  }

  /** Whether to call the routine now. If not, the caller does its work in plain code. */
  public boolean isOver() {
    // Threads that all counted every call would fight over the counter's cache line.
    return state.ready || (ThreadLocalRandom.current().nextInt(SAMPLE) == 0 && isOver(SAMPLE));
  }

  /** The same for work that is worth {@code calls} calls. */
  public boolean isOver(int calls) {
    if (state.ready) {
      return true;
    }
    if (state.calls < worthwhileCalls) {
      state.calls += calls;
    } else if (!state.started.get() && !state.started.getAndSet(true)) {
      Thread.ofPlatform().daemon().name("assay-warmup").start(this::rehearse);
    }
    return false;
  }

  /** Has every routine used at once, or else none, so that tests can compare the two ways. */
  public static void force(boolean used) {
    for (Warmup each : values()) {
      each.state.started.set(true);
      each.state.ready = used;
    }
  }

  /** Undoes {@link #force}. */
  public static void reset() {
    for (Warmup each : values()) {
      each.state.ready = false;
      each.state.started.set(false);
    }
  }

  void finish() {
    state.ready = true;
  }

  private void rehearse() {
    if (Simd.available()) {
      new Rehearsal(this).run();
    }
  }
}
