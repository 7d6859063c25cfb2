package assay.cuda.internal.run;

import assay.reference.Workload;

/**
 * One call's tensors, by their device addresses.
 *
 * @param lhs each pair's matrix of x; 0 if there is one matrix, or one for each pair in turn
 * @param rhs the same for the weights
 */
public record Operands(long x, long y, int xMatrices, long lhs, long rhs, Workload workload) {}
