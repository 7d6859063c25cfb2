package assay.simulator.internal.time;

import static assay.simulator.internal.time.Parameter.BARRIER_LATENCY;
import static assay.simulator.internal.time.Parameter.BRANCH_LATENCY;
import static assay.simulator.internal.time.Parameter.DRAM_LATENCY;
import static assay.simulator.internal.time.Parameter.L1_LATENCY;
import static assay.simulator.internal.time.Parameter.L2_LATENCY;
import static assay.simulator.internal.time.Parameter.REPLAY_LATENCY;
import static assay.simulator.internal.time.Parameter.SPILL_LATENCY;
import static assay.simulator.internal.time.Parameter.SPREAD_LATENCY;
import static assay.simulator.internal.time.Parameter.STEP_LATENCY;

import assay.simulator.internal.time.Instruction.Role;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds a block's longest chain of waits, as if it had the GPU to itself. Each warp issues in
 * order, and stalls only when it needs a result that is not there yet.
 */
final class Replay {
  private final Assembly assembly;
  private final Caches caches;
  private final int loadRegisters;
  private final Map<List<Integer>, Stretch> stretches = new HashMap<>();

  private Amounts pipes = new Amounts();

  Replay(Assembly assembly, Caches caches, int loadRegisters) {
    this.assembly = assembly;
    this.caches = caches;
    this.loadRegisters = loadRegisters;
  }

  /**
   * Returns the block's end. If it started {@code early}, time starts at its wait for the kernel
   * ahead, and what it fetched before that has arrived.
   */
  Moment run(Trace.Block block, boolean early) {
    caches.startBlock();
    var running = new ArrayList<Warp>();
    block.warps.forEach(visits -> running.add(new Warp(visits, early)));
    Moment end = Moment.START;
    while (!running.isEmpty()) {
      var waiting = new ArrayList<Warp>();
      Moment meeting = Moment.START;
      for (Warp warp : running) {
        if (warp.runToBarrier()) {
          waiting.add(warp);
          meeting = meeting.orLater(warp.now);
        } else {
          end = end.orLater(warp.now);
        }
      }
      for (Warp warp : waiting) {
        warp.now = meeting.after(BARRIER_LATENCY, 1).after(REPLAY_LATENCY, waiting.size() - 1);
        pipes.add(Parameter.BARRIER_CYCLES, 1);
      }
      running.retainAll(waiting);
    }
    return end;
  }

  /** What the blocks since the last call asked of each pipe. */
  Amounts takePipes() {
    Amounts taken = pipes;
    pipes = new Amounts();
    return taken;
  }

  private final class Warp {
    private final List<Trace.Visit> visits;
    private final Caches.L1 cache = caches.new L1();
    private final Deque<Moment> groups = new ArrayDeque<>();
    private Moment[] values = new Moment[assembly.words.length];
    private Moment now = Moment.START;
    private Moment copies = Moment.START;
    private boolean early;
    private int next;
    private double linesInFlight;

    Warp(List<Trace.Visit> visits, boolean early) {
      this.visits = visits;
      this.early = early;
      Arrays.fill(values, Moment.START);
    }

    /** Returns false when the warp has ended. */
    boolean runToBarrier() {
      while (next < visits.size()) {
        List<Trace.Visit> taken = takeStretch();
        execute(taken);
        Trace.Visit visit = taken.getLast();
        Instruction last = last(visit);
        if (last.role == Role.BARRIER) {
          return true;
        }
        if (last.role == Role.JUMP && !last.predicated && next < visits.size()) {
          boolean fallsThrough = visits.get(next).first() == visit.first() + visit.length();
          now = now.after(BRANCH_LATENCY, fallsThrough ? 0.5 : 1);
        }
      }
      return false;
    }

    private Instruction last(Trace.Visit visit) {
      return assembly.instructions.get(visit.first() + visit.length() - 1);
    }

    private List<Trace.Visit> takeStretch() {
      int from = next;
      int trips = 1;
      while (++next < visits.size()) {
        Trace.Visit visit = visits.get(next - 1);
        Instruction last = last(visit);
        int to = visits.get(next).first();
        boolean repeats = to == last.target && trips < last.unrolled;
        boolean straight =
            last.role == Role.JUMP
                ? last.predicated && to > visit.first()
                : last.role != Role.BARRIER && to == visit.first() + visit.length();
        if (!repeats && (!straight || assembly.instructions.get(to).joins)) {
          break;
        }
        trips += repeats ? 1 : 0;
      }
      return visits.subList(from, next);
    }

    private Stretch stretchOf(List<Trace.Visit> taken) {
      var key = new ArrayList<Integer>(taken.size());
      taken.forEach(visit -> key.add(visit.first()));
      return stretches.computeIfAbsent(
          key,
          _ -> {
            var code = new ArrayList<Instruction>();
            taken.forEach(
                v -> code.addAll(assembly.instructions.subList(v.first(), v.first() + v.length())));
            return new Stretch(code, assembly, loadRegisters);
          });
    }

    private void execute(List<Trace.Visit> taken) {
      Stretch stretch = stretchOf(taken);
      int registers = assembly.words.length;
      int count = stretch.order.length;
      if (values.length < registers + count) {
        values = Arrays.copyOf(values, registers + count);
      }
      Caches.Source[] sources = sources(taken, stretch);
      for (int place : stretch.order) {
        Instruction instruction = stretch.instructions.get(place);
        Moment ready = Moment.START;
        for (int value : stretch.operands[place]) {
          ready = ready.orLater(values[value]);
        }
        values[registers + place] =
            instruction.isFree() ? ready : issue(instruction, ready, sources[place]);
      }
      for (int[] result : stretch.results) {
        values[result[0]] = values[result[1]];
      }
    }

    private Caches.Source[] sources(List<Trace.Visit> taken, Stretch stretch) {
      var sources = new Caches.Source[stretch.order.length];
      int start = 0;
      for (Trace.Visit visit : taken) {
        for (Trace.Access access : visit.accesses()) {
          int offset = access.instruction() - visit.first();
          if (access.writes()) {
            cache.write(access);
          }
          Caches.Source source =
              access.writes()
                  ? new Caches.Source(1, 0, 0, 1)
                  : cache.read(access, assembly.instructions.get(access.instruction()).uncached);
          if (offset >= 0 && offset < visit.length()) {
            Caches.Source other = sources[start + offset];
            sources[start + offset] =
                other == null || other.beyondL1() < source.beyondL1() ? source : other;
          }
        }
        start += visit.length();
      }
      return sources;
    }

    /** Returns when the result is there. */
    private Moment issue(Instruction instruction, Moment ready, Caches.@Nullable Source source) {
      Cost cost = instruction.cost;
      pipes.add(Parameter.ISSUE_CYCLES, cost.issues());
      pipes.add(cost.pipe(), cost.uses());
      stallUntil(ready);
      Moment result =
          source == null || instruction.role == Role.STORE
              ? now.after(cost.latency(), cost.delays()).after(REPLAY_LATENCY, instruction.replays)
              : arrival(source);
      switch (instruction.role) {
        case COPY -> copies = copies.orLater(result);
        case COMMIT -> groups.add(copies);
        case AWAIT_COPIES -> awaitCopies(instruction.groupsLeft());
        case FENCE -> now = now.after(L2_LATENCY, 2);
        case AWAIT_KERNEL -> startAfresh();
        default -> {}
      }
      now = now.after(STEP_LATENCY, cost.issues());
      return result;
    }

    private void stallUntil(Moment ready) {
      if (ready.cycles > now.cycles + L1_LATENCY.start) {
        linesInFlight = 0;
      }
      now = now.orLater(ready);
    }

    private Moment arrival(Caches.Source source) {
      linesInFlight += source.lines() * source.beyondL1();
      double doublings = Math.log(Math.max(1, linesInFlight)) / Math.log(2);
      return now.after(REPLAY_LATENCY, source.lines() - 1)
          .after(L1_LATENCY, 1 - source.beyondL1())
          .after(L2_LATENCY, source.beyondL1() - source.dram())
          .after(SPILL_LATENCY, source.ifFits())
          .after(SPREAD_LATENCY, doublings * source.beyondL1())
          .after(DRAM_LATENCY, source.dram());
    }

    private void awaitCopies(int groupsLeft) {
      while (groups.size() > groupsLeft) {
        stallUntil(groups.remove());
      }
      if (groupsLeft == 0) {
        stallUntil(copies);
      }
    }

    private void startAfresh() {
      if (early) {
        early = false;
        now = Moment.START;
        copies = Moment.START;
        Arrays.fill(values, Moment.START);
        for (int i = groups.size(); i > 0; i--) {
          groups.remove();
          groups.add(Moment.START);
        }
      }
    }
  }
}
