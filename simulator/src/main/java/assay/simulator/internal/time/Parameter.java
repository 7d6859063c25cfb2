package assay.simulator.internal.time;

import java.util.Locale;

/** A number in a device file. Each has a plausible value, from which a fit starts. */
public enum Parameter {
  CLOCK_GHZ(1.98),
  LAUNCH_US(1),
  OVERLAPPED_LAUNCH_US(0.5),
  /** What the last stores add to a launch. */
  DRAIN_US(0.2),
  /** For each distinct instruction, which a launch must fetch once. */
  FETCH_NS(1.6),
  /** Between two blocks of the grid. */
  BLOCK_INTERVAL_NS(0.6),
  OVERLAPPED_BLOCK_INTERVAL_NS(1.2),
  /** From the end of a block to the start of the next in its place. */
  BLOCK_TURNOVER_CYCLES(300),

  DRAM_GB_PER_S(3000),
  /** The data of which half stays in L2. */
  L2_MB(40),
  L2_GB_PER_S(7000),
  /** Into one multiprocessor. */
  L2_BYTES_PER_CYCLE(60),
  L2_WRITE_GB_PER_S(4000),
  /** For a write to one line, however small. */
  L2_WRITE_NS(0.012),
  /** Between two writes to the same line. */
  SAME_LINE_WRITE_NS(4.5),

  // The cycles of a multiprocessor that one warp's instruction takes.
  ISSUE_CYCLES(0.25),
  LOGIC_CYCLES(0.5),
  MULTIPLY_CYCLES(0.5),
  CONVERT_CYCLES(0.5),
  SPECIAL_CYCLES(2),
  DOUBLE_CYCLES(0.5),
  MATRIX_CYCLES(1.6),
  PASS_CYCLES(1),
  LINE_CYCLES(1),
  CONSTANT_CYCLES(2),
  BARRIER_CYCLES(2),

  // The cycles that a warp waits.
  /** From one instruction to the next, if that needs no result. */
  STEP_LATENCY(2),
  ARITHMETIC_LATENCY(4.5),
  SPECIAL_LATENCY(18),
  MATRIX_LATENCY(26),
  BRANCH_LATENCY(14),
  BARRIER_LATENCY(12),
  SHARED_LATENCY(25),
  L1_LATENCY(35),
  L2_LATENCY(280),
  DRAM_LATENCY(780),
  /** What a load adds to L2's latency if the data has spilled from there. */
  SPILL_LATENCY(500),
  /** For each further line, bank pass or warp that an instruction involves. */
  REPLAY_LATENCY(2),
  /** For each doubling of the lines that are awaited together, since the slowest counts. */
  SPREAD_LATENCY(10),

  /** The p of the norm that joins the limits: 1 would add them, and infinity take the largest. */
  OVERLAP_POWER(2.7),
  /** The same where a warp loads once and then computes, so that less overlaps. */
  ONE_ROUND_POWER(2.2);

  public final double start;

  Parameter(double start) {
    this.start = start;
  }

  public String key() {
    return name().toLowerCase(Locale.ROOT);
  }
}
