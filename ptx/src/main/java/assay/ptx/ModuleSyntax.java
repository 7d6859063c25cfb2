package assay.ptx;

import assay.reference.device.CodeLine;
import java.util.Map;

/**
 * A parsed module.
 *
 * @param target the number of the {@code .target}, such as 90
 * @param specific whether the target is for one architecture alone, as {@code sm_90a} is
 * @param debug whether it is to be assembled for a debugger, as after {@code nvcc -G}
 * @param files the names that {@code .file} directives give
 */
public record ModuleSyntax(
    String name,
    int target,
    boolean specific,
    boolean debug,
    Scope scope,
    Map<Long, String> files) {
  public static ModuleSyntax parse(String name, String text) {
    return new Parser(name, text).module();
  }

  public CodeLine lineOf(Statement statement) {
    String file = files.get(statement.source().file());
    return file == null
        ? new CodeLine(name, statement.line(), "", 0)
        : new CodeLine(name, statement.line(), file, (int) statement.source().line());
  }
}
