package assay.simulator.internal.engine;

import assay.reference.CannotCheckException;
import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.memory.Journal;
import assay.simulator.internal.race.Timeline;
import assay.simulator.internal.simd.Tiles;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one host thread needs to run blocks of a launch. */
public final class Worker {
  private static final int MOST_PRINTED = 1 << 20;

  public final Grid grid;
  public final GlobalMemory global;
  public final Journal journal;
  final Timeline timeline;
  public final Tally tally;
  public final Reporter reporter;
  public final Overlap overlap;
  final MemoryPort memory;

  final ReadOnlyPages readOnly = new ReadOnlyPages(this);
  public final Bystanders bystanders = new Bystanders();
  public final long[] scratch = new long[Lanes.COUNT];
  public final Tiles tiles = new Tiles();
  public final StringBuilder printed = new StringBuilder();

  /** Counts the stores that changed memory which other threads can see. */
  public long changes;

  public long steps;
  public long finishedBlocks;
  public boolean outOfSteps;

  /** Whether something has happened whose outcome depends on the order of the blocks. */
  public boolean orderMatters;

  /** Whether a block has made a strong access to global memory. */
  public boolean takesTurns;

  /** The global addresses at which clusters have spun, since there was last none that waited. */
  public final Set<Long> awaited = new HashSet<>();

  /** Set while other workers run blocks too. */
  Crew.@Nullable Seat seat;

  private @Nullable SpanPort spans;
  private final Deque<Cluster> idle = new ArrayDeque<>();

  public Worker(Grid grid, GlobalMemory global, Journal journal) {
    this.grid = grid;
    this.global = global;
    this.journal = journal;
    timeline = new Timeline(grid.signals);
    tally = new Tally(grid.program);
    reporter = new Reporter(this, grid);
    overlap = new Overlap(this);
    memory = new MemoryPort(this);
  }

  public SpanPort spans() {
    if (spans == null) {
      if (!grid.program.usesSpans()) {
        throw new IllegalStateException("a span in a kernel that was linked without any");
      }
      spans = new SpanPort(this);
    }
    return spans;
  }

  public Cluster start(int turn) {
    Cluster cluster = idle.isEmpty() ? new Cluster(this) : idle.pop();
    cluster.start(turn);
    return cluster;
  }

  /** Gives the cluster a turn, and tells whether it has finished. */
  public boolean resume(Cluster cluster) {
    if (steps > grid.options.launchBudget()) {
      outOfSteps = true;
      throw Stop.finished();
    }
    long before = cluster.steps();
    boolean finished = cluster.resume();
    steps += cluster.steps() - before;
    if (finished) {
      for (Block block : cluster.blocks) {
        overlap.ended(block);
      }
      finishedBlocks += cluster.size();
      changes++;
      idle.push(cluster);
    }
    return finished;
  }

  /** Called before a strong access to global memory. */
  void awaitTurn() {
    takesTurns = true;
    if (seat != null) {
      seat.awaitTurn();
    }
  }

  /** Called before anything else that must happen in the order of the blocks. */
  public void needOrder() {
    if (seat != null) {
      throw new Stop(Stop.Reason.SERIALIZE);
    }
    orderMatters = true;
  }

  void checkCancelled() {
    if (seat != null && seat.isCancelled()) {
      throw Stop.finished();
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new CannotCheckException("the simulation was interrupted");
    }
  }

  void print(String text) {
    needOrder();
    printed.append(text, 0, Math.min(text.length(), MOST_PRINTED - printed.length()));
  }
}
