package assay.simulator.differential;

import assay.simulator.internal.alu.Forms;
import assay.simulator.internal.alu.Syntax;
import assay.simulator.internal.matrix.MatrixForms;
import assay.simulator.internal.ops.Instructions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/** Everything that the simulator decodes, and its Markdown. */
final class InstructionTable {
  private InstructionTable() {}

  static SequencedMap<String, List<Syntax>> sections() {
    SequencedMap<String, List<Syntax>> sections = new LinkedHashMap<>(Forms.table());
    sections.put("Matrices", MatrixForms.table());
    sections.putAll(Instructions.table());
    return sections;
  }

  static String markdown() {
    StringBuilder text = new StringBuilder();
    sections()
        .forEach(
            (title, lines) -> {
              text.append("\n### ").append(title).append("\n\n```\n");
              lines.forEach(line -> text.append(line.toString().replace(" []", "")).append('\n'));
              text.append("```\n");
            });
    return text.toString();
  }
}
