package assay.ptx;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Parses the statements of one function. */
final class BodyParser {
  private final Lexer lexer;
  private final Constants constants;
  private final Declarations declarations;
  private final List<Statement> body;
  private final BitSet rolled;

  /** What each position met so far was reported as, for the code that is inlined at it. */
  private final Map<String, Statement.Position> reported = new HashMap<>();

  private Statement.Position source = Statement.Position.NONE;

  BodyParser(
      Lexer lexer, Constants constants, Declarations declarations, Symbol.Function function) {
    this.lexer = lexer;
    this.constants = constants;
    this.declarations = declarations;
    body = function.body;
    rolled = function.rolled;
  }

  static void skipStatement(Lexer lexer) {
    while (!lexer.accept(";")) {
      if (lexer.kind() == Lexer.Kind.END) {
        throw lexer.expected("';'");
      }
      lexer.take();
    }
  }

  void block(Scope scope, int depth) {
    if (depth > Constants.DEEPEST) {
      throw lexer.error("braces are nested too deeply");
    }
    lexer.expect("{");
    while (!lexer.accept("}")) {
      if (lexer.at("{")) {
        block(new Scope(scope), depth + 1);
      } else if (lexer.accept(".loc")) {
        location();
      } else if (lexer.accept(".pragma")) {
        if (lexer.text().contains("nounroll")) {
          rolled.set(body.size());
        }
        skipStatement(lexer);
      } else if (lexer.kind() == Lexer.Kind.DIRECTIVE) {
        boolean external = lexer.accept(".extern");
        if (!declarations.atDeclaration()) {
          throw lexer.expected("a declaration or an instruction");
        }
        declarations.statement(scope, external);
      } else if (!lexer.accept(";")) {
        statement(scope);
      }
    }
  }

  /** Code inlined from another file, such as a CUDA header, is reported at its call. */
  private void location() {
    Statement.Position written = position();
    source = written;
    while (lexer.accept(",")) {
      if (lexer.accept("inlined_at")) {
        Statement.Position call = position();
        Statement.Position outer = reported.getOrDefault(key(call), call);
        source = outer.file() == written.file() ? written : outer;
      } else {
        lexer.expect("function_name");
        lexer.take();
        constants.offset();
      }
    }
    reported.put(key(written), source);
  }

  private static String key(Statement.Position position) {
    return position.file() + " " + position.line() + " " + position.column();
  }

  private Statement.Position position() {
    return new Statement.Position(
        constants.literalInteger(), constants.literalInteger(), constants.literalInteger());
  }

  private void statement(Scope scope) {
    int line = lexer.line();
    Operand.Name guard = null;
    if (lexer.accept("@")) {
      boolean not = lexer.accept("!");
      guard = new Operand.Name(lexer.take(Lexer.Kind.WORD, "a predicate"), 0, not, false);
    }
    var opcode = new StringBuilder(lexer.take(Lexer.Kind.WORD, "an instruction or '}'"));
    if (guard == null && lexer.accept(":")) {
      label(scope, opcode.toString());
      return;
    }
    while (lexer.kind() == Lexer.Kind.DIRECTIVE) {
      opcode.append(lexer.take());
    }
    boolean call = opcode.indexOf("call") == 0;
    var operands = new ArrayList<Operand>();
    if (!lexer.at(";")) {
      do {
        Operand operand = call && lexer.accept("(") ? new Operand.Group(list(")")) : operand();
        operands.add(lexer.accept("|") ? new Operand.Pair(operand, scalar()) : operand);
      } while (lexer.accept(","));
    }
    lexer.expect(";");
    body.add(new Statement(opcode.toString(), operands, guard, scope, line, source));
  }

  private void label(Scope scope, String name) {
    Symbol symbol;
    if (lexer.accept(".branchtargets")) {
      var labels = new ArrayList<String>();
      do {
        labels.add(lexer.take(Lexer.Kind.WORD, "a label"));
      } while (lexer.accept(","));
      lexer.expect(";");
      symbol = new Symbol.Targets(labels);
    } else if (lexer.at(".callprototype") || lexer.at(".calltargets")) {
      // An indirect call is checked against the function that it reaches.
      skipStatement(lexer);
      return;
    } else {
      symbol = new Symbol.Label(body.size());
    }
    if (scope.declare(name, symbol) != null) {
      throw lexer.error("'" + name + "' is declared twice");
    }
  }

  private Operand operand() {
    if (lexer.accept("{")) {
      return new Operand.Vector(list("}"));
    }
    if (!lexer.accept("[")) {
      return scalar();
    }
    Operand address =
        lexer.kind() == Lexer.Kind.WORD
            ? new Operand.Address(lexer.take(), constants.offset())
            : new Operand.Address(null, constants.integer());
    // A tensor map or a texture is followed by coordinates.
    var parts = new ArrayList<>(List.of(address));
    while (lexer.accept(",")) {
      parts.add(lexer.accept("{") ? new Operand.Vector(list("}")) : scalar());
    }
    lexer.expect("]");
    return parts.size() == 1 ? address : new Operand.Group(parts);
  }

  private List<Operand> list(String close) {
    var elements = new ArrayList<Operand>();
    if (!lexer.at(close)) {
      do {
        elements.add(scalar());
      } while (lexer.accept(","));
    }
    lexer.expect(close);
    return elements;
  }

  private Operand scalar() {
    String prefix = lexer.at("!") || lexer.at("-") ? lexer.take() : "";
    if (lexer.kind() != Lexer.Kind.WORD || lexer.at("WARP_SZ")) {
      return prefix.isEmpty() ? constants.number() : constants.numberAfter(prefix);
    }
    String name = lexer.take();
    if (prefix.isEmpty() && lexer.accept("[")) {
      if (lexer.kind() == Lexer.Kind.WORD) {
        throw lexer.unsupported("a register as an array index");
      }
      long index = constants.integer();
      lexer.expect("]");
      return new Operand.Element(name, index);
    }
    return new Operand.Name(name, constants.offset(), prefix.equals("!"), prefix.equals("-"));
  }
}
