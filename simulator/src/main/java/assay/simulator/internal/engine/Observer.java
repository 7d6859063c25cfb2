package assay.simulator.internal.engine;

import assay.ptx.Space;
import assay.simulator.internal.memory.Request;

/** Sees each warp's path and addresses, for the time model. */
public interface Observer {
  /** The launch starts, or starts again: what was seen so far is void. */
  void restart();

  /** A warp starts {@code length} instructions in a row. {@code block} is the block's turn. */
  void enter(int block, int warp, int firstInstruction, int length);

  /** The warp that entered last accesses memory. The array is the caller's. */
  void access(Request request, Space space, long[] addresses, int lanes);
}
