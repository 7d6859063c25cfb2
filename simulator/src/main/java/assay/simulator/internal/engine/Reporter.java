package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects findings, one for each kind and place in the code. */
public final class Reporter {
  private record Fault(Finding.Kind kind, int instruction, int otherInstruction) {}

  private final Worker worker;
  private final Grid grid;
  private final Set<Fault> seen = new HashSet<>();
  public final List<Finding> findings = new ArrayList<>();
  public final List<Finding> remarks = new ArrayList<>();

  Reporter(Worker worker, Grid grid) {
    this.worker = worker;
    this.grid = grid;
  }

  /** Tells, once, that a fault at two instructions (or one, twice) is yet to be reported. */
  public boolean isNew(Finding.Kind kind, int one, int other) {
    worker.needOrder();
    return seen.add(new Fault(kind, Math.min(one, other), Math.max(one, other)));
  }

  public void report(
      Finding.Kind kind,
      String message,
      Finding.@Nullable Memory memory,
      List<Origin.Place> places) {
    findings.add(finding(kind, message, memory, places));
    if (findings.size() >= grid.options.maxFindings()) {
      throw Stop.finished();
    }
  }

  /** Notes the first thing of a kind that PTX leaves undefined, but that GPUs run as meant. */
  void remark(Finding.Kind kind, String message, List<Origin.Place> places) {
    if (remarks.stream().noneMatch(remark -> remark.kind() == kind)) {
      remarks.add(finding(kind, message, null, places));
    }
  }

  private Finding finding(
      Finding.Kind kind,
      String message,
      Finding.@Nullable Memory memory,
      List<Origin.Place> places) {
    worker.needOrder();
    var sites = new ArrayList<Finding.Site>();
    for (Origin.Place place : places) {
      sites.add(
          new Finding.Site(
              place.action(),
              grid.blockId(place.block()),
              Grid.place(place.thread(), grid.launch.block()),
              grid.program.info().instructions().get(place.instruction()).line()));
    }
    return new Finding(kind, message, Optional.ofNullable(memory), sites);
  }

  Stop fatal(Finding.Kind kind, String message, List<Origin.Place> places) {
    report(kind, message, null, places);
    return Stop.finished();
  }

  void undefined(Origin origin, Origin.Place user, String use) {
    Origin.Place source = origin.site();
    int cause = source == null ? user.instruction() : source.instruction();
    if (isNew(origin.kind(), cause, cause)) {
      Finding.Memory memory = origin.memory();
      String from = memory == null ? origin.what() : describe(memory) + ", " + origin.what();
      report(
          origin.kind(),
          "a value " + use + ", but it comes from " + from,
          memory,
          source == null ? List.of(user) : List.of(user, source));
    }
  }

  public static String describe(Finding.Memory memory) {
    return "offset " + memory.offset() + " of '" + memory.buffer() + "'";
  }
}
