package assay.runtime.report;

import assay.reference.device.Finding;
import java.util.List;
import java.util.stream.Stream;

/**
 * A finding, with what the host's side adds to it. {@link #toString} is the full report.
 *
 * @param culprit the kernel as C++ names it, or the call, such as {@code cudaMemcpy}
 * @param notes where the host made the call and allocated the buffers, a line each
 */
public record ProgramFinding(Finding finding, String culprit, List<String> notes) {
  public ProgramFinding {
    notes = List.copyOf(notes);
  }

  public ProgramFinding withNote(String note) {
    return new ProgramFinding(
        finding, culprit, Stream.concat(notes.stream(), Stream.of(note)).toList());
  }

  @Override
  public String toString() {
    var text = new StringBuilder(finding.kind().label());
    text.append(" in ").append(culprit).append(": ").append(finding.message());
    finding.sites().forEach(site -> text.append("\n  ").append(site));
    notes.forEach(note -> text.append("\n  ").append(note));
    return text.toString();
  }
}
