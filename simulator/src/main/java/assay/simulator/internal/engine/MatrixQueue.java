package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.race.Completion;
import assay.simulator.internal.race.Knowledge;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;

/**
 * A warp's {@code wgmma} products in flight, and what they allow to be done with their registers.
 *
 * <p>Compilers copy such registers, and move arithmetic past a {@code wgmma.fence}; ptxas undoes
 * both. So a {@code mov} only passes its source's state on, and arithmetic needs no fence after it
 * if one has come since the last wait.
 */
public final class MatrixQueue {
  /**
   * One {@code wgmma}.
   *
   * @param shape products of one shape may follow each other in an accumulator
   * @param news what a wait for it tells
   */
  public record Product(int instruction, String shape, Completion end, Knowledge news) {}

  /** What last happened to a register. */
  private sealed interface Use {}

  private record Operand(Product product, boolean accumulates) implements Use {}

  private record Touch(int instruction, long fences, boolean loaded) implements Use {}

  private final Warp warp;
  private final IdentityHashMap<Register, Use> uses = new IdentityHashMap<>();
  private final Deque<Optional<Product>> groups = new ArrayDeque<>();
  private Optional<Product> newest = Optional.empty();
  private long finished;
  private long fences;
  private boolean fencedSinceWait;

  MatrixQueue(Warp warp) {
    this.warp = warp;
  }

  public void fence() {
    fences++;
    fencedSinceWait = true;
  }

  public void commit() {
    groups.add(newest);
    newest = Optional.empty();
  }

  /** Finishes all but the {@code spared} newest groups. */
  public void await(long spared) {
    fencedSinceWait = false;
    while (groups.size() > spared) {
      groups.remove().ifPresent(this::finish);
    }
  }

  /** Starts a product with these registers, of which A may have none. */
  public void start(Product product, List<Register> factors, List<Register> sums) {
    if (fences == 0 && product.end.number() == 0) {
      report(product, "a warp's first wgmma has no wgmma.fence before it", place(product));
    }
    for (Register register : factors) {
      claim(register, new Operand(product, false));
    }
    for (Register register : sums) {
      claim(register, new Operand(product, true));
    }
    newest = Optional.of(product);
  }

  /** Another instruction reads a register. */
  public void read(Register register, int instruction) {
    if (uses.get(register) instanceof Operand operand && operand.accumulates) {
      touch(register, instruction, "read", false);
    }
  }

  /**
   * Another instruction writes a register, with a value {@code loaded} from shared memory or not.
   */
  public void write(Register register, int instruction, boolean loaded) {
    touch(register, instruction, "written", loaded);
  }

  /** Lets a register be written though a product may still read it. */
  public void releaseFactor(Register register) {
    if (uses.get(register) instanceof Operand operand && !operand.accumulates) {
      uses.remove(register);
    }
  }

  /** A {@code mov} makes {@code target} from {@code source}, or from it and others. */
  public void move(Register target, Register source, int instruction) {
    Use use = uses.get(source);
    if (use instanceof Operand operand && (operand.accumulates || isInFlight(operand))) {
      uses.put(target, use);
    } else if (target.fingerprint() != source.fingerprint()) {
      write(target, instruction, false);
    }
  }

  private void finish(Product product) {
    finished = product.end.number() + 1;
    warp.clock.learn(Lanes.ALL, product.news);
  }

  private boolean isInFlight(Operand operand) {
    return operand.product.end.number() >= finished;
  }

  private void touch(Register register, int instruction, String action, boolean loaded) {
    if (uses.put(register, new Touch(instruction, fences, loaded)) instanceof Operand operand
        && isInFlight(operand)) {
      reportEarly(register, operand, instruction, action);
    }
  }

  private void claim(Register register, Operand next) {
    Use use = uses.put(register, next);
    int instruction = next.product.instruction;
    if (use instanceof Operand earlier && isInFlight(earlier)) {
      boolean chained = next.accumulates && earlier.product.shape.equals(next.product.shape);
      if (earlier.accumulates ? !chained : next.accumulates) {
        reportEarly(register, earlier, instruction, next.accumulates ? "written" : "read");
      }
    } else if (use instanceof Touch touch
        && fences > 0
        && touch.fences == fences
        && (touch.loaded || !fencedSinceWait)) {
      String message =
          "register %s is used by another instruction and then by a wgmma, with no wgmma.fence between them"
              .formatted(register.name());
      report(next.product, message, place(next.product), warp.place("used", touch.instruction, 0));
    }
  }

  private void reportEarly(Register register, Operand operand, int instruction, String action) {
    String message =
        "register %s is %s before the wgmma.wait_group for the wgmma that %s it"
            .formatted(register.name(), action, operand.accumulates ? "writes" : "reads");
    report(operand.product, message, warp.place(action, instruction, 0), place(operand.product));
  }

  /** One mistake touches every register of a fragment, so a wgmma has only one finding. */
  private void report(Product product, String message, Origin.Place... places) {
    Reporter reporter = warp.block.worker.reporter;
    if (reporter.isNew(Finding.Kind.ASYNC_MATRIX, product.instruction, product.instruction)) {
      reporter.report(Finding.Kind.ASYNC_MATRIX, message, null, List.of(places));
    }
  }

  private Origin.Place place(Product product) {
    return warp.place("started", product.instruction, 0);
  }
}
