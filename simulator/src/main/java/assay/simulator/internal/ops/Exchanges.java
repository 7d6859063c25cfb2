package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.alu.Forms;
import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.engine.Collective;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.engine.Payload;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Taint;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The instructions that combine or exchange values among the lanes of a warp. */
final class Exchanges {
  static final String SYNTAX =
      """
      shfl sync up|down|bfly|idx b32
      vote sync all|any|uni pred
      vote sync ballot b32
      match any|all sync b32|b64
      redux sync add|min|max u32|s32
      redux sync and|or|xor b32
      activemask b32
      elect sync
      """;

  private Exchanges() {}

  static Step decode(Operands in) {
    int operands = in.is("shfl") ? 5 : in.is("activemask") ? 1 : in.is("elect") ? 2 : 3;
    in.expectCount(operands, operands);
    if (in.is("activemask")) {
      return Step.of(
          KernelInfo.Category.WARP, new ActiveMask(in.site, in.target(in.get(0), Type.B32)));
    }
    Exchange exchange =
        switch (in.opcode.mnemonic()) {
          case "shfl" -> new Shuffle(in);
          case "vote" -> new Vote(in);
          case "match" -> new Match(in);
          case "redux" -> new Reduce(in);
          default -> new Elect(in);
        };
    return Step.of(KernelInfo.Category.WARP, exchange);
  }

  private static final class ActiveMask extends Op {
    private final int target;

    ActiveMask(Op.Site site, int target) {
      super(site);
      this.target = target;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      for (int rest = lanes; rest != 0; ) {
        int together = warp.cohorts == null ? rest : rest & warp.cohorts.of(Lanes.first(rest));
        registers[target].setUniform(warp, together, together);
        rest &= ~together;
      }
    }
  }

  /** Collects a source from every party into the payload, then lets each party take its result. */
  private abstract static class Exchange extends Collective {
    final int target;
    final int flag;
    final int source;
    private final boolean negated;

    Exchange(Operands in, Type result, @Nullable Type sourceType) {
      super(in.site, in.statement.opcode(), in.source(in.count() - 1, Type.B32));
      Operand first = in.get(0);
      target = in.target(first instanceof Operand.Pair pair ? pair.first() : first, result);
      flag =
          in.target(
              first instanceof Operand.Pair pair ? pair.second() : Operand.Name.of("_"), Type.PRED);
      source = sourceType == null ? Slot.ZERO : in.source(1, sourceType);
      negated = Operands.isNegated(in.get(1));
    }

    /** Writes the results of one party, given the sources of all the lanes {@code present}. */
    abstract void deliver(Warp warp, Party party, Payload sources, int present);

    @Override
    protected final boolean perform(Warp warp, List<Party> parties) {
      Payload sources = warp.memory.payload;
      int present = Party.lanesOf(parties);
      sources.undefined = 0;
      if (parties.size() == 1 && !negated) {
        sources.put(0, parties.getFirst().register(source), present);
      } else {
        for (Party party : parties) {
          ((Exchange) party.op()).offer(party, sources);
        }
      }
      for (int i = 0; i < parties.size(); i++) {
        ((Exchange) parties.get(i).op()).deliver(warp, parties.get(i), sources, present);
      }
      warp.clock.meet(present, present == warp.live());
      return true;
    }

    private void offer(Party party, Payload sources) {
      Register register = party.register(source);
      for (int rest = party.lanes(); rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        sources.values[0][lane] = register.get(lane) ^ (negated ? 1 : 0);
        if (Lanes.has(register.undefined, lane)) {
          sources.taint(0, lane, register.taint(lane));
        }
      }
    }

    /** Marks {@code bits} of a result in all the party's lanes, if any source is undefined. */
    static void taint(Party party, int slot, Payload sources, long bits) {
      if (sources.undefined != 0) {
        Taint cause = Objects.requireNonNull(sources.taint(0, Lanes.first(sources.undefined)));
        var taint = new Taint(bits, cause.origin());
        for (int rest = party.lanes(); rest != 0; rest &= rest - 1) {
          party.register(slot).taint(Lanes.first(rest), taint);
        }
      }
    }

    static int equalTo(long value, Payload sources, int present) {
      int equal = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        equal |= sources.values[0][lane] == value ? 1 << lane : 0;
      }
      return equal & present;
    }
  }

  private static final class Shuffle extends Exchange {
    private static final int LANE = Lanes.COUNT - 1;

    private final boolean up;
    private final boolean down;
    private final boolean butterfly;
    private final int operand;
    private final int bounds;

    /** Uniform operands, with the lane that each lane then reads and the lanes in range. */
    @SuppressWarnings("ArrayRecordComponent") // A table that nothing changes.
    private record Route(long by, long limit, int[] from, int inRange) {}

    /** The latest. Threads may replace each other's. */
    private @Nullable Route route;

    Shuffle(Operands in) {
      super(in, Type.B32, Type.B32);
      up = in.has("up");
      down = in.has("down");
      butterfly = in.has("bfly");
      operand = in.source(2, Type.B32);
      bounds = in.source(3, Type.B32);
    }

    @Override
    protected boolean performAtOnce(Warp warp, Register[] registers) {
      Register by = registers[operand];
      Register limit = registers[bounds];
      if (!by.isUniform()
          || !limit.isUniform()
          || (by.undefined | limit.undefined | registers[source].undefined) != 0) {
        return false;
      }
      Route taken = route;
      if (taken == null || taken.by != by.base || taken.limit != limit.base) {
        taken = routeOf(by.base, limit.base);
        route = taken;
      }
      long[] values = registers[source].values();
      long[] results = warp.memory.payload.values[0];
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        results[lane] = values[taken.from[lane]];
      }
      registers[target].set(warp, Lanes.ALL, results);
      registers[flag].setTruth(Lanes.ALL, taken.inRange);
      warp.clock.meet(Lanes.ALL, true);
      return true;
    }

    private Route routeOf(long by, long limit) {
      int[] from = new int[Lanes.COUNT];
      int inRange = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        int chosen = choose(lane, (int) by & LANE, (int) limit);
        from[lane] = chosen < 0 ? lane : chosen;
        inRange |= chosen < 0 ? 0 : 1 << lane;
      }
      return new Route(by, limit, from, inRange);
    }

    @Override
    void deliver(Warp warp, Party party, Payload sources, int present) {
      long[] operands = party.register(operand).values();
      long[] limits = party.register(bounds).values();
      long[] values = sources.values[0];
      long[] results = sources.values[1];
      long[] origins = sources.values[2];
      int inRange = 0;
      int read = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        int chosen = choose(lane, (int) operands[lane] & LANE, (int) limits[lane]);
        int from = chosen < 0 ? lane : chosen;
        inRange |= ~chosen >>> LANE << lane;
        read |= (party.lanes() >>> lane & 1) << from;
        results[lane] = values[from];
        origins[lane] = from;
      }
      int doubtful =
          (party.register(operand).undefined | party.register(bounds).undefined) & party.lanes();
      @Nullable Taint[] taints =
          (doubtful | (read & (~present | sources.undefined))) == 0
              ? null
              : taints(warp, party, sources, present);
      party.register(target).set(warp, party.lanes(), results);
      party.register(flag).setTruth(party.lanes(), inRange);
      for (int rest = party.lanes(); taints != null && rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        party.register(target).taint(lane, taints[lane]);
        party.register(flag).taint(lane, Lanes.has(doubtful, lane) ? taints[lane] : null);
      }
    }

    /** The lane to read, or -1 if that is out of range. */
    private int choose(int lane, int by, int limit) {
      int segment = limit >>> 8 & LANE;
      int edge = (lane & segment) | (limit & LANE & ~segment);
      if (up) {
        return lane - by >= edge ? lane - by : -1;
      }
      int from = down ? lane + by : butterfly ? lane ^ by : (lane & segment) | (by & ~segment);
      return from <= edge ? from : -1;
    }

    private @Nullable Taint[] taints(Warp warp, Party party, Payload sources, int present) {
      @Nullable Taint[] taints = new Taint[Lanes.COUNT];
      for (int rest = party.lanes(); rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        int from = (int) sources.values[2][lane];
        Taint control = party.register(operand).taint(lane);
        control = control == null ? party.register(bounds).taint(lane) : control;
        if (control != null) {
          taints[lane] = new Taint(-1, control.origin());
        } else if (Lanes.has(present, from)) {
          taints[lane] = sources.taint(0, from);
        } else {
          String what = "a shuffle from lane " + from + ", which took no part in it";
          Origin.Place place = warp.place("shuffled", site.instruction(), lane);
          taints[lane] = new Taint(-1, new Origin(Finding.Kind.ABSENT_LANE, what, null, place));
          sources.values[1][lane] = 0;
        }
      }
      return taints;
    }
  }

  private static final class Vote extends Exchange {
    private final String mode;

    Vote(Operands in) {
      super(in, in.type(), Type.PRED);
      mode = in.opcode.choice("all", "any", "uni", "ballot");
    }

    @Override
    void deliver(Warp warp, Party party, Payload sources, int present) {
      int yes = equalTo(1, sources, present & ~sources.undefined);
      int no = present & ~sources.undefined & ~yes;
      if (mode.equals("ballot")) {
        party.register(target).setUniform(warp, party.lanes(), yes);
        taint(party, target, sources, Integer.toUnsignedLong(sources.undefined));
        return;
      }
      // Whether the defined lanes alone decide the vote.
      boolean decided = mode.equals("any") ? yes != 0 : no != 0 && (mode.equals("all") || yes != 0);
      party.register(target).setTruth(party.lanes(), decided == mode.equals("any") ? Lanes.ALL : 0);
      taint(party, target, sources, decided ? 0 : 1);
    }
  }

  private static final class Match extends Exchange {
    private final boolean all;

    Match(Operands in) {
      super(in, Type.B32, in.type());
      all = in.has("all");
    }

    @Override
    void deliver(Warp warp, Party party, Payload sources, int present) {
      long[] results = sources.values[1];
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        int equal = equalTo(sources.values[0][lane], sources, present);
        results[lane] = all && equal != present ? 0 : Integer.toUnsignedLong(equal);
      }
      party.register(target).set(warp, party.lanes(), results);
      party
          .register(flag)
          .setTruth(party.lanes(), results[Lanes.first(present)] == 0 ? 0 : Lanes.ALL);
      taint(party, target, sources, -1);
      taint(party, flag, sources, 1);
    }
  }

  private static final class Reduce extends Exchange {
    private final LaneFunction function;

    Reduce(Operands in) {
      super(in, in.type(), in.type());
      String operation = in.opcode.choice("add", "min", "max", "and", "or", "xor");
      function = Objects.requireNonNull(Forms.find(operation + "." + in.type())).function();
    }

    @Override
    void deliver(Warp warp, Party party, Payload sources, int present) {
      long result = sources.values[0][Lanes.first(present)];
      for (int rest = present & (present - 1); rest != 0; rest &= rest - 1) {
        result = function.apply(result, sources.values[0][Lanes.first(rest)], 0, 0);
      }
      party.register(target).setUniform(warp, party.lanes(), result);
      taint(party, target, sources, -1);
    }
  }

  private static final class Elect extends Exchange {
    Elect(Operands in) {
      super(in, Type.B32, null);
    }

    @Override
    void deliver(Warp warp, Party party, Payload sources, int present) {
      party.register(target).setUniform(warp, party.lanes(), Lanes.first(present));
      party.register(flag).setTruth(party.lanes(), Integer.lowestOneBit(present));
    }
  }
}
