package assay.harness.launch;

import assay.harness.Fault;
import assay.reference.device.CodeLine;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.reference.device.RunReport;
import assay.reference.device.Touched;
import assay.runtime.report.KernelLaunch;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Finds a counter from which two overlapping calls draw tickets. Atomics do not race, but each call
 * may then take the other's arrival for its own.
 */
final class Tickets {
  private record Draw(int call, KernelLaunch launch, NavigableMap<Long, Touched> spans) {}

  private final List<Draw> draws = new ArrayList<>();

  void clear() {
    draws.clear();
  }

  Optional<Fault> add(int call, KernelLaunch launch, KernelInfo info, RunReport report) {
    Set<CodeLine> lines =
        info.instructions().stream()
            .filter(KernelInfo.Instruction::drawsTicket)
            .map(KernelInfo.Instruction::line)
            .collect(Collectors.toCollection(HashSet::new));
    var spans = new TreeMap<Long, Touched>();
    report.touched().stream()
        .filter(span -> span.way() == Touched.Way.STRONG_WRITE && lines.contains(span.line()))
        .forEach(span -> spans.put(span.address(), span));
    Optional<Touched> shared =
        draws.stream()
            .filter(earlier -> earlier.call != call && !launch.follows(earlier.launch))
            .flatMap(earlier -> spans.values().stream().filter(span -> meets(earlier.spans, span)))
            .findFirst();
    if (!spans.isEmpty()) {
      draws.add(new Draw(call, launch, spans));
    }
    return shared.map(
        span ->
            Fault.of(
                Finding.Kind.GLOBAL_RACE.label(),
                "two calls on different streams count with the same atomic counter, and use the counts\n  in %s at %s"
                    .formatted(launch.name(), span.line()),
                call));
  }

  private static boolean meets(NavigableMap<Long, Touched> spans, Touched span) {
    Map.Entry<Long, Touched> last = spans.lowerEntry(span.address() + span.bytes());
    return last != null && last.getKey() + last.getValue().bytes() > span.address();
  }
}
