package assay.reference.device;

/**
 * A line of PTX, and the source line that its {@code .loc} names.
 *
 * @param module the name under which the PTX was loaded
 * @param sourceFile empty if the PTX does not say
 * @param sourceLine 0 if the PTX does not say
 */
public record CodeLine(String module, int ptxLine, String sourceFile, int sourceLine) {
  @Override
  public String toString() {
    String ptx = module + ":" + ptxLine;
    return sourceLine == 0 ? ptx : ptx + " (" + sourceFile + ":" + sourceLine + ")";
  }
}
