package assay.simulator.internal.engine;

import assay.reference.device.Counters;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** One host thread's counters, by instruction. */
public final class Tally {
  static final int SKIPPED = 2;
  static final int DIVERGENCES = 3;
  public static final int SECTORS = 4;
  public static final int BYTES_USED = 5;
  public static final int SHARED_PASSES = 6;
  public static final int BANK_CONFLICTS = 7;

  private static final int EXECUTIONS = 0;
  private static final int IDLE_LANES = 1;
  private static final int COLUMNS = 8;

  private final Program program;
  private final long[] counts;

  public Tally(Program program) {
    this.program = program;
    // A function's end is a segment too, one past its last instruction.
    counts = new long[(program.info().instructions().size() + 1) * COLUMNS];
  }

  public void add(int instruction, int column, long amount) {
    counts[instruction * COLUMNS + column] += amount;
  }

  void enter(Segment segment, int lanes) {
    if (segment.length > 0) {
      add(segment.firstInstruction, EXECUTIONS, 1);
      if (lanes != Lanes.ALL) {
        add(segment.firstInstruction, IDLE_LANES, Integer.bitCount(~lanes));
      }
    }
  }

  public void addAll(Tally other) {
    for (int i = 0; i < counts.length; i++) {
      counts[i] += other.counts[i];
    }
  }

  public List<Counters> counters() {
    var all = new ArrayList<>(Collections.nCopies(counts.length / COLUMNS - 1, Counters.ZERO));
    for (Routine routine : program.routines()) {
      for (Segment segment : routine.segments) {
        int head = segment.firstInstruction * COLUMNS;
        for (int i = 0; i < segment.length && counts[head + EXECUTIONS] > 0; i++) {
          int row = head + i * COLUMNS;
          all.set(
              segment.firstInstruction + i,
              new Counters(
                  counts[head + EXECUTIONS],
                  counts[head + EXECUTIONS] * Lanes.COUNT
                      - counts[head + IDLE_LANES]
                      - counts[row + SKIPPED],
                  counts[row + SKIPPED],
                  counts[row + DIVERGENCES],
                  counts[row + SECTORS],
                  counts[row + BYTES_USED],
                  counts[row + SHARED_PASSES],
                  counts[row + BANK_CONFLICTS]));
        }
      }
    }
    return all;
  }
}
