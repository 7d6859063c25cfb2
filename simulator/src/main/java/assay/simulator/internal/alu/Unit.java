package assay.simulator.internal.alu;

/** The kind of work that an instruction does, for the counters. */
public enum Unit {
  INTEGER,
  /** Bit operations, comparisons and selections. */
  LOGIC,
  /** f16 and bf16, alone or in pairs. */
  FLOAT16,
  FLOAT32,
  FLOAT64,
  CONVERSION,
  /** Division, roots and the transcendental functions. */
  SPECIAL
}
