package assay.simulator.internal.time;

import assay.ptx.Space;
import assay.simulator.internal.engine.Observer;
import assay.simulator.internal.memory.Request;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Records what the warps of some blocks execute, and which sectors they touch. */
final class Trace implements Observer {
  static final int SECTOR_BYTES = 32;
  static final int LINE_BYTES = 128;

  /** A run of instructions, with its accesses to global memory. */
  record Visit(int first, int length, List<Access> accesses) {}

  /** One warp's access to global memory. Its sectors are distinct, and ascend. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Access(int instruction, long[] sectors, boolean writes) {}

  /** One block. */
  static final class Block {
    final List<List<Visit>> warps = new ArrayList<>();

    /** Through the data banks of L1, by global and local accesses. */
    double passes;

    /** The distinct constants that each load asks for. */
    double constants;

    /** The lines that each access to global memory looks up. */
    double lines;
  }

  private final Set<Integer> wanted;
  private final int warps;
  private final Map<Integer, Block> blocks = new HashMap<>();
  private final double[] constants;
  private final long[] scratch = new long[Integer.SIZE];
  private @Nullable Block block;
  private List<Access> accesses = new ArrayList<>();

  /** Records the blocks that have these turns. */
  Trace(Set<Integer> wanted, int warps, int instructions) {
    constants = new double[instructions];
    this.wanted = wanted;
    this.warps = warps;
  }

  Block block(int turn) {
    return Objects.requireNonNullElseGet(blocks.get(turn), Block::new);
  }

  /** The distinct constants that an instruction asked for, over all its executions. */
  double constants(int instruction) {
    return constants[instruction];
  }

  @Override
  public void restart() {
    blocks.clear();
    Arrays.fill(constants, 0);
  }

  @Override
  public void enter(int turn, int warp, int firstInstruction, int length) {
    block = wanted.contains(turn) ? blocks.computeIfAbsent(turn, _ -> new Block()) : null;
    if (block != null) {
      while (block.warps.size() < warps) {
        block.warps.add(new ArrayList<>());
      }
      accesses = new ArrayList<>();
      block.warps.get(warp).add(new Visit(firstInstruction, length, accesses));
    }
  }

  @Override
  public void access(Request request, Space space, long[] addresses, int lanes) {
    if (block == null) {
      return;
    }
    if (space == Space.CONST) {
      int count = distinct(addresses, lanes, 1).length;
      block.constants += count;
      constants[request.instruction()] += count;
    } else if (space == Space.GLOBAL || space == Space.LOCAL) {
      block.passes += Math.ceilDiv(Integer.bitCount(lanes) * request.bytes(), LINE_BYTES);
    }
    if (space == Space.GLOBAL) {
      long[] sectors = distinct(addresses, lanes, SECTOR_BYTES);
      block.lines += groups(sectors, LINE_BYTES);
      accesses.add(new Access(request.instruction(), sectors, !request.mode().reads()));
    }
  }

  /** How many aligned pieces of {@code bytes} some ascending sectors lie in. */
  static int groups(long[] sectors, int bytes) {
    int each = bytes / SECTOR_BYTES;
    int count = 0;
    for (int i = 0; i < sectors.length; i++) {
      count += i == 0 || sectors[i] / each != sectors[i - 1] / each ? 1 : 0;
    }
    return count;
  }

  /** Sorts the first {@code count} values, and returns them without repeats. */
  static long[] distinct(long[] values, int count) {
    Arrays.sort(values, 0, count);
    int kept = 0;
    for (int i = 0; i < count; i++) {
      if (kept == 0 || values[i] != values[kept - 1]) {
        values[kept++] = values[i];
      }
    }
    return Arrays.copyOf(values, kept);
  }

  private long[] distinct(long[] addresses, int lanes, int unit) {
    int count = 0;
    int shift = Integer.numberOfTrailingZeros(unit);
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      long piece = addresses[Integer.numberOfTrailingZeros(rest)] >>> shift;
      if (count == 0 || piece != scratch[count - 1]) {
        scratch[count++] = piece;
      }
    }
    return distinct(scratch, count);
  }
}
