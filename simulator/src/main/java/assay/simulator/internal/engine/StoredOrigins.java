package assay.simulator.internal.engine;

import assay.ptx.reading.Mangling;
import assay.reference.device.CodeLine;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.memory.Taint;
import java.util.HashMap;
import java.util.Map;

/**
 * Retells where an undefined value came from when it is stored in scratch, in words that hold after
 * the launch. They name no thread, so that they do not depend on which came first.
 */
final class StoredOrigins {
  private record Key(String what, String buffer, int load, int store) {}

  private final Program program;
  private final Map<Key, Origin> known = new HashMap<>();

  StoredOrigins(Program program) {
    this.program = program;
  }

  void retell(Payload payload, Request request, int run) {
    for (int rest = payload.undefined & run; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      for (int element = 0; element < request.elements(); element++) {
        Taint taint = payload.taints[element][lane];
        if (taint != null && !taint.origin().stored()) {
          payload.taints[element][lane] =
              new Taint(taint.bits(), retell(taint.origin(), request.instruction()));
        }
      }
    }
  }

  /** The same for an origin that is met later, as by an atomic. */
  Origin retell(Origin origin, int store) {
    if (origin.stored()) {
      return origin;
    }
    var key =
        new Key(
            origin.what(),
            origin.memory() == null ? "" : origin.memory().buffer(),
            origin.site() == null ? -1 : origin.site().instruction(),
            store);
    return known.computeIfAbsent(key, _ -> new Origin(origin.kind(), words(key), null, null, true));
  }

  private String words(Key key) {
    return "%s%s; %s %sstored it at %s"
        .formatted(
            key.buffer.isEmpty() ? "" : "bytes of '" + key.buffer + "' ",
            key.what,
            Mangling.readable(program.entry().name),
            key.load < 0 ? "" : "got it at " + line(key.load) + " and ",
            line(key.store));
  }

  private CodeLine line(int instruction) {
    return program.info().instructions().get(instruction).line();
  }
}
