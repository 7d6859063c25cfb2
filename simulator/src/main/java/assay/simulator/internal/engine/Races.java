package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Shadow;
import java.util.List;

/** Turns conflicts in the region that a {@link Locator} has found into findings. */
final class Races implements Shadow.Listener {
  private final Worker worker;
  private final Locator locator;

  Races(Worker worker, Locator locator) {
    this.worker = worker;
    this.locator = locator;
  }

  static String action(Access.Mode mode) {
    return switch (mode) {
      case READ, COPY_SOURCE -> "read";
      case READ_ONLY -> "read with .nc";
      case WRITE -> "written";
      case ATOMIC -> "updated atomically";
      case COPY -> "copied asynchronously";
    };
  }

  @Override
  public void race(Access later, int lane, Access earlier, int earlierLane) {
    boolean inFlight = earlier != later && earlier.isInFlight(earlierLane);
    Finding.Kind kind = inFlight ? kindOfPending(earlier) : kindOfRace();
    long offset = Math.max(locator.memoryOf(lane).offset(), earlier.offset(earlierLane));
    if (kind == Finding.Kind.GLOBAL_RACE
        && worker.bystanders.note(later, lane, earlier, earlierLane, offset)
        && !worker.grid.excused.isEmpty()) {
      // A trial run only collects these, so that the limit on findings does not cut it short.
      return;
    }
    if (!worker.reporter.isNew(kind, later.instruction, earlier.instruction)) {
      return;
    }
    var memory = new Finding.Memory(locator.memoryOf(lane).buffer(), offset);
    String what =
        inFlight
            ? " is " + action(later) + " before the wait for " + pending(earlier)
            : describe(later, earlier);
    worker.reporter.report(
        kind,
        Reporter.describe(memory) + what,
        memory,
        List.of(place(later, lane), place(earlier, earlierLane)));
  }

  @Override
  public void unfenced(Access later, int lane, Access earlier, int earlierLane) {
    if (worker.reporter.isNew(kindOfRace(), later.instruction, earlier.instruction)) {
      long offset = Math.max(locator.memoryOf(lane).offset(), earlier.offset(earlierLane));
      var memory = new Finding.Memory(locator.memoryOf(lane).buffer(), offset);
      String what =
          switch (later.manner) {
            case BULK ->
                " is written and then %s by a bulk copy, with no fence.proxy.async between them"
                    .formatted(later.mode.reads() ? "read" : "overwritten");
            case MATRIX ->
                " is written and then read by a wgmma, with no fence.proxy.async between them";
            case MAP ->
                " is written and then read as a tensor map, without both a release and an acquire"
                    + " by fence.proxy.tensormap between them";
            default ->
                " is written by another block and read with no acquire or fence after the flag,"
                    + " so L1 may return what was there before";
          };
      worker.reporter.report(
          kindOfRace(),
          Reporter.describe(memory) + what,
          memory,
          List.of(place(later, lane), place(earlier, earlierLane)));
    }
  }

  @Override
  public void blocksOverlap() {
    worker.needOrder();
  }

  static Finding.Kind kindOfPending(Access access) {
    return access.manner == Manner.MATRIX ? Finding.Kind.ASYNC_MATRIX : Finding.Kind.ASYNC_COPY;
  }

  private static String action(Access access) {
    return switch (access.manner) {
      case MATRIX -> "read by a wgmma";
      case MBARRIER -> access.mode.reads() ? "used as an mbarrier" : "made an mbarrier";
      default -> action(access.mode);
    };
  }

  private static String pending(Access access) {
    return switch (access.manner) {
      case MATRIX -> "a wgmma that reads it";
      case MBARRIER -> "a copy that signals it";
      default -> access.mode.reads() ? "a copy from it" : "a copy to it";
    };
  }

  private Finding.Kind kindOfRace() {
    return locator.space == Space.SHARED ? Finding.Kind.SHARED_RACE : Finding.Kind.GLOBAL_RACE;
  }

  private static String describe(Access later, Access earlier) {
    if (later.mode == Access.Mode.READ_ONLY) {
      return " is written during the launch, so a load with .nc may return what was there before";
    }
    String who =
        later.block != earlier.block
            ? "two blocks"
            : later.warp != earlier.warp ? "two warps" : "two lanes of one warp";
    String done = action(earlier) + (later.mode == earlier.mode ? "" : " and " + action(later));
    return " is " + done + " by " + who + ", with nothing to order them";
  }

  static Origin.Place place(Access access, int lane) {
    return new Origin.Place(
        access.manner == Manner.MATRIX ? "read" : action(access),
        access.block,
        access.warp * Lanes.COUNT + lane,
        access.instruction);
  }
}
