package assay.reference.device;

import assay.reference.KernelFaultException;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What one launch on a {@link CheckingDevice} did. It does not depend on the host's thread count.
 *
 * @param findings the faults in the order met, one for each kind and place in the code
 * @param counters one entry for each of {@link KernelInfo#instructions}, in the same order
 * @param blocks how many blocks ran to their end
 * @param printed what the kernel wrote with {@code printf}
 * @param outOfSteps whether a budget of the {@link RunOptions} ended the launch
 * @param unchecked what could not be checked on this machine, a line each; it is no fault
 * @param remarks what PTX leaves undefined but every GPU runs as meant; that is no fault either
 * @param touched global memory by address, for a launch through {@link Hosting}; else empty
 */
public record RunReport(
    List<Finding> findings,
    List<Counters> counters,
    long blocks,
    String printed,
    boolean outOfSteps,
    List<String> unchecked,
    List<Finding> remarks,
    List<Touched> touched) {
  public RunReport {
    findings = List.copyOf(findings);
    counters = List.copyOf(counters);
    unchecked = List.copyOf(unchecked);
    remarks = List.copyOf(remarks);
    touched = List.copyOf(touched);
  }

  /** A report with no remarks. */
  public RunReport(
      List<Finding> findings,
      List<Counters> counters,
      long blocks,
      String printed,
      boolean outOfSteps,
      List<String> unchecked) {
    this(findings, counters, blocks, printed, outOfSteps, unchecked, List.of(), List.of());
  }

  public RunReport withTouched(List<Touched> touched) {
    return new RunReport(
        findings, counters, blocks, printed, outOfSteps, unchecked, remarks, touched);
  }

  /** The counters of all instructions together. */
  public Counters total() {
    return counters.stream().reduce(Counters.ZERO, Counters::plus);
  }

  /** Throws a {@link KernelFaultException} that describes every finding, if there is one. */
  public void throwIfFaulty() {
    if (!findings.isEmpty()) {
      throw new KernelFaultException(
          findings.stream().map(Finding::toString).collect(Collectors.joining("\n")));
    }
  }
}
