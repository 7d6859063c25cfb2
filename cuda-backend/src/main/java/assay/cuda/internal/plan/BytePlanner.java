package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Launch shapes, names and contracts for the kernels of bytes.cu. */
record BytePlanner(
    Signature signature,
    ByteFormat format,
    TermOrder order,
    DeviceLimits limits,
    Shortcuts shortcuts) {
  static final Set<String> KERNELS = Set.of("digits_gemv", "digits_gemm");

  /** The most times that digits.cuh goes over a step, if x spans all of fp32's range. */
  static final int PASSES = 5;

  Choice choose(Workload workload, String why) {
    SweepShape.Sized sized =
        SweepShape.fastest(shapes(workload), signature, workload, order.steps(), limits);
    String kernel = workload.rows() == 1 ? "digits_gemv" : "digits_gemm";
    return new Choice(
        sized.route(format.module(signature.type()), SweepShape.DIGITS_BYTES),
        () -> new Plan(kernel, why + order.note(), contract(sized)));
  }

  private List<SweepShape> shapes(Workload workload) {
    if (workload.rows() > 1 || !shortcuts.oneRow()) {
      return List.of(SweepShape.of(4, 1, 16), SweepShape.of(4, 2, 16));
    }
    if (Blocks.isBatch(signature, workload) || !shortcuts.fastPath()) {
      return List.of(new SweepShape("sweep_batch", 1, 1, 32));
    }
    List<SweepShape> wide = SweepShape.wide(format.bits() > 4 ? 24 : 32);
    return Stream.concat(Stream.of(SweepShape.of(1, 1, 32)), wide.stream()).toList();
  }

  /**
   * Sums of integers are exact. A term is then in its step's sum, which grows once for each run, or
   * has two bytes' sums to join. Its lane's sum grows once for each pass and for each of its
   * offsets. Trees join the four digits and the warps.
   */
  private Contract contract(SweepShape.Sized sized) {
    int inStep = format.subScales() ? 4 : 1 + format.runs();
    int offsets = format.offsets() ? format.runs() / 4 : 0;
    // An offset multiplies a tree's sum of x.
    int first = offsets > 0 ? Math.max(inStep, 5) : inStep;
    return order.roundedToNearest(PASSES + offsets, sized.warps(), first + 2 + sized.joins());
  }
}
