package assay.simulator.internal.ptx;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One instruction. Its names are looked up in {@code scope}. */
public record Statement(
    String opcode,
    List<Operand> operands,
    Operand.@Nullable Name guard,
    Scope scope,
    int line,
    Position source) {

  /** A place in the source, by the number that a {@code .file} gives its file. */
  public record Position(long file, long line, long column) {
    static final Position NONE = new Position(0, 0, 0);
  }

  /** The opcode without its modifiers. */
  public String mnemonic() {
    int dot = opcode.indexOf('.');
    return dot < 0 ? opcode : opcode.substring(0, dot);
  }
}
