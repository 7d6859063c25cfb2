package assay.simulator.internal.engine;

import assay.reference.device.KernelInfo;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.ptx.Symbol;
import java.util.List;

/**
 * A kernel with everything that it calls, ready to run.
 *
 * @param routines the entry first
 * @param shared the static shared variables, in the order of their addresses
 * @param constants the module's constant variables, in the order of their addresses
 */
public record Program(
    Symbol.Function entry,
    KernelInfo info,
    List<Routine> routines,
    List<Integer> parameterOffsets,
    List<Symbol.Variable> shared,
    String dynamicSharedName,
    List<Region> constants) {}
