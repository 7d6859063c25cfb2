package assay.runtime.internal.memory;

import assay.reference.device.Touched;
import assay.runtime.internal.link.Guest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Has the program run one instruction at a time, to see what it touches of memory that cannot
 * simply be protected. {@code trace.c} is the other end.
 */
final class Tracer {
  /**
   * What a function did.
   *
   * @param touched in the order of time, with one byte for each instruction's access
   * @param whole whether it was followed to its end
   * @param signalled whether it used an atomic or a lock
   */
  record Trace(List<Touched> touched, boolean whole, boolean signalled) {}

  /** A step takes 7 to 20 microseconds. */
  private static final int STEPS_EACH = 1 << 15;

  private static final int STEPS_IN_ALL = 1 << 18;

  /** Protecting this much memory takes about as long as a step. */
  private static final int BYTES_PER_STEP = 64 * Guest.PAGE;

  // The layout of assay_trace, in words.
  private static final int STEPS = 3;
  private static final int MOST_RANGES = 1024;
  private static final int RUNS = 7;
  private static final int SPANS = RUNS + 3 * MOST_RANGES;
  private static final int LOG = SPANS + 3 * MOST_RANGES;

  private final Guest guest;
  private long stepsLeft = STEPS_IN_ALL;

  /** What the last trace was given. It may not have used them all. */
  private long lent;

  Tracer(Guest guest) {
    this.guest = guest;
  }

  /** Calls a function of up to three arguments. */
  Trace call(long function, long[] arguments, List<Guards.Run> runs) {
    if (!ask(runs, List.of(), false)) {
      guest.invoke(function, arguments);
      return new Trace(List.of(), false, false);
    }
    guest.call(
        "assay_trace_call",
        LongStream.concat(LongStream.of(function), LongStream.of(arguments)).toArray());
    long[] answer = guest.longs(word(0), STEPS);
    long[] log = guest.longs(word(LOG), 3 * (int) answer[2]);
    var touched = new ArrayList<Touched>();
    for (int i = 0; i < log.length; i += 3) {
      Touched.Way way = log[i + 2] == 0 ? Touched.Way.READ : Touched.Way.WEAK_WRITE;
      touched.add(new Touched(way, log[i], log[i + 1], null));
    }
    return new Trace(touched, answer[0] == 0, answer[1] != 0);
  }

  /** Has the program tell of a race with these spans, until its next call. False if it cannot. */
  boolean watchAfterCall(List<Touched> spans) {
    List<Guards.Run> runs =
        spans.stream()
            .map(
                span -> {
                  long first = span.address() & -Guest.PAGE;
                  long end = Guards.roundUp(span.address() + span.bytes());
                  return new Guards.Run(first, end - first, Guest.READABLE | Guest.WRITABLE);
                })
            .distinct()
            .toList();
    return ask(runs, spans, true);
  }

  private boolean ask(List<Guards.Run> runs, List<Touched> spans, boolean afterCall) {
    stepsLeft += lent == 0 ? 0 : guest.longs(word(STEPS), 1)[0];
    lent = 0;
    long setUp = runs.stream().mapToLong(run -> 1 + run.bytes() / BYTES_PER_STEP).sum();
    // Another thread's system call would fail on a protected page.
    if (stepsLeft <= setUp
        || Math.max(runs.size(), spans.size()) > MOST_RANGES
        || !guest.hasOneThread()) {
      return false;
    }
    lent = Math.min(STEPS_EACH, stepsLeft - setUp);
    stepsLeft -= setUp + lent;
    guest.putLongs(word(0), 0, 0, 0, lent, afterCall ? 1 : 0, runs.size(), spans.size());
    guest.putLongs(
        word(RUNS),
        runs.stream()
            .flatMapToLong(run -> LongStream.of(run.address(), run.bytes(), run.access()))
            .toArray());
    guest.putLongs(
        word(SPANS),
        spans.stream()
            .flatMapToLong(
                span ->
                    LongStream.of(
                        span.address(), span.bytes(), span.way() == Touched.Way.READ ? 0 : 1))
            .toArray());
    return true;
  }

  private long word(int index) {
    return guest.find("assay_trace") + (long) index * Long.BYTES;
  }
}
