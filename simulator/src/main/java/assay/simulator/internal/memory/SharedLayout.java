package assay.simulator.internal.memory;

import assay.ptx.Symbol;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The addresses of a kernel's shared variables.
 *
 * <p>Usually each has a wide slot of its own. But a matrix descriptor holds 18 bits of an address,
 * and a cluster's addresses have the block's rank from bit 24 up. So a kernel that uses either gets
 * a <em>packed</em> layout: the low 18 bits are a GPU's, and the six bits between are a tag that
 * keeps neighbours apart.
 */
public final class SharedLayout {
  /** The driver's reserve comes first. Cooperative groups keeps barriers there. */
  public static final int RESERVED_BYTES = 1024;

  public static final int OFFSET_BITS = 18;
  private static final int RANK_SHIFT = 24;
  private static final int TAGS = 1 << (RANK_SHIFT - OFFSET_BITS);

  /** These tags fall into a descriptor's unused bits, if a kernel does not mask them off. */
  private static final int MATRIX_TAGS = 4;

  private static final int LEAST_MATRIX_BYTES = 128;
  private static final int DYNAMIC_ALIGNMENT = 16;

  public final boolean packed;
  final Map<Symbol.Variable, Long> variables = new LinkedHashMap<>();
  String dynamicName = "dynamic shared memory";
  long dynamic = Addresses.ofVariable(1, 0);

  private long staticBytes;
  private long end;
  private int matrices;
  private int others = 1;

  public SharedLayout(boolean packed) {
    this.packed = packed;
  }

  /** What the rank of a block in its cluster adds to its packed addresses. */
  public static long ofRank(int rank) {
    return (long) rank << RANK_SHIFT;
  }

  /** The rank in a packed address. */
  public static long rankOf(long address) {
    return (address & 0xffffffffL) >>> RANK_SHIFT;
  }

  public long staticBytes() {
    return staticBytes;
  }

  public long reserved() {
    return packed ? (long) MATRIX_TAGS << OFFSET_BITS : Addresses.ofVariable(0, 0);
  }

  /**
   * Places a static variable, if it has no place yet.
   *
   * @param known whether ptxas puts it next; if not, it is taken to be well aligned
   */
  public long add(Symbol.Variable variable, boolean known) {
    Long placed = variables.get(variable);
    if (placed != null) {
      return placed;
    }
    long offset = align(staticBytes, variable.alignment);
    staticBytes = offset + variable.bytes;
    long address =
        packed
            ? pack(Math.max(variable.alignment, known ? 1 : Addresses.SHARED_ROW), variable.bytes)
            : Addresses.ofVariable(variables.size() + 2, known ? offset : 0);
    variables.put(variable, address);
    return address;
  }

  /** Places the dynamic part of a packed layout, after all static variables. */
  public void addDynamic(int alignment) {
    dynamic = pack(Math.max(alignment, DYNAMIC_ALIGNMENT), LEAST_MATRIX_BYTES);
  }

  /** The address of an {@code .extern} variable, by whose name reports then go. */
  public long dynamic(Symbol.Variable variable) {
    dynamicName = variable.name;
    return dynamic;
  }

  private long pack(int alignment, long bytes) {
    long offset = align(end, alignment);
    end = offset + bytes;
    long tag =
        bytes >= LEAST_MATRIX_BYTES
            ? matrices++ % MATRIX_TAGS
            : MATRIX_TAGS + others++ % (TAGS - MATRIX_TAGS);
    return (tag << OFFSET_BITS) + RESERVED_BYTES + offset;
  }

  private static long align(long offset, int alignment) {
    return Math.ceilDiv(offset, alignment) * alignment;
  }
}
