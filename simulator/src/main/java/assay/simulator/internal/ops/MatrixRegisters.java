package assay.simulator.internal.ops;

import assay.ptx.ModuleSyntax;
import assay.ptx.Operand;
import assay.ptx.Space;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MatrixQueue;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Has each other instruction that touches a register of a {@code wgmma} tell the warp's {@link
 * MatrixQueue} first. Functions without a {@code wgmma} pay nothing.
 *
 * <p>Triton leaves two waits to ptxas, and its users have no say in that: it makes the next A in
 * the registers of the last, and adds up the parts of an fp8 sum at once.
 */
final class MatrixRegisters {
  private static final String TRITON_VARIABLE = "global_smem";

  final Set<Symbol> watched = new HashSet<>();
  private final boolean fromTriton;
  private boolean hasFp8;

  /** In code for a debugger ptxas has each {@code wgmma} wait for itself, so none is watched. */
  MatrixRegisters(ModuleSyntax module, List<Statement> body, Uses uses) {
    fromTriton = module.scope().find(TRITON_VARIABLE) != null;
    var pending = new ArrayDeque<Symbol>();
    for (Statement statement : module.debug() ? List.<Statement>of() : body) {
      if (statement.opcode().startsWith("wgmma.mma_async")) {
        hasFp8 |= statement.opcode().matches(".*\\.e\\dm\\d");
        pending.addAll(
            statement.symbols(
                statement.operands().stream().filter(Operand.Vector.class::isInstance).toList()));
      }
    }
    while (!pending.isEmpty()) {
      Symbol symbol = pending.pop();
      if (symbol instanceof Symbol.Register && watched.add(symbol)) {
        uses.of(symbol).stream()
            .filter(MatrixRegisters::isCopy)
            .forEach(copy -> pending.addAll(Uses.results(copy)));
      }
    }
  }

  /** The step, after a look at the registers if it needs one. */
  Step watch(Operands in, Step step) {
    Statement statement = in.statement;
    if (watched.isEmpty() || in.is("wgmma") || spills(in)) {
      return step;
    }
    int[] targets = slots(in, statement.symbols(statement.results()));
    boolean addsParts = fromTriton && hasFp8 && in.is("add") && in.has("f32");
    int[] sources = addsParts ? new int[0] : slots(in, statement.symbols(statement.sources()));
    if (targets.length == 0 && sources.length == 0) {
      return step;
    }
    boolean copies = isCopy(statement);
    if (copies
        && targets.length == 1
        && sources.length == 0
        && in.elements(in.get(0)).size() == in.elements(in.get(1)).size()) {
      sources = new int[] {in.source(in.elements(in.get(1)).getFirst(), in.type())};
    }
    var ops = new ArrayList<>(step.ops());
    ops.addFirst(new Look(in, targets, sources, copies && sources.length > 0));
    return new Step(step.category(), ops, step.control(), step.targets(), step.continues());
  }

  private static boolean isCopy(Statement statement) {
    return statement.mnemonic().equals("mov");
  }

  /** The compiler stores an array that it keeps in memory at once, and ptxas then waits. */
  private static boolean spills(Operands in) {
    return in.is("st") && (in.space() == Space.LOCAL || in.space() == Space.PARAM);
  }

  private int[] slots(Operands in, List<Symbol> symbols) {
    return symbols.stream()
        .filter(watched::contains)
        .mapToInt(symbol -> in.slots.register((Symbol.Register) symbol))
        .toArray();
  }

  /** It tests the guard itself, so that skipped lanes are counted once. */
  private final class Look extends Op {
    private final Op.Site guarded;
    private final int[] targets;
    private final int[] sources;
    private final boolean copies;
    private final boolean loads;

    Look(Operands in, int[] targets, int[] sources, boolean copies) {
      super(new Op.Site(in.site.instruction(), Op.Site.UNGUARDED, false));
      guarded = in.site;
      this.targets = targets;
      this.sources = sources;
      this.copies = copies;
      loads = in.is("ldmatrix") || (in.is("ld") && in.space() == Space.SHARED);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (guarded.guard() != Op.Site.UNGUARDED
          && ((registers[guarded.guard()].truth ^ (guarded.negated() ? Lanes.ALL : 0)) & lanes)
              == 0) {
        return;
      }
      MatrixQueue queue = warp.products();
      for (int i = 0; !copies && i < sources.length; i++) {
        queue.read(registers[sources[i]], site.instruction());
      }
      for (int target : targets) {
        if (fromTriton) {
          queue.releaseFactor(registers[target]);
        }
        if (copies) {
          queue.move(registers[target], registers[sources[0]], site.instruction());
        } else {
          queue.write(registers[target], site.instruction(), loads);
        }
      }
    }
  }
}
