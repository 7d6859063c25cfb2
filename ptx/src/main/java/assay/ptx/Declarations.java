package assay.ptx;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Parses the declarations of registers, variables and parameters. */
final class Declarations {
  /** What comes before the names. Registers have the space {@link Space#GENERIC}. */
  record Shape(Space space, int bits, int elements, int alignment, boolean external) {}

  private static final long LARGEST_VARIABLE = 1L << 36;
  private static final int LARGEST_ALIGNMENT = 1 << 16;

  private final Lexer lexer;
  private final Constants constants;

  private final boolean lazy;

  /** If it is {@code lazy}, a table of numbers is parsed only when its values are asked for. */
  Declarations(Lexer lexer, Constants constants, boolean lazy) {
    this.lazy = lazy;
    this.lexer = lexer;
    this.constants = constants;
  }

  boolean atDeclaration() {
    return lexer.kind() == Lexer.Kind.DIRECTIVE
        && (lexer.at(".reg") || Space.find(lexer.text().substring(1)) != null);
  }

  /** A declaration of one or more names, up to its semicolon. */
  void statement(Scope scope, boolean external) {
    Shape shape = shape(external);
    do {
      String name = lexer.take(Lexer.Kind.WORD, "a name");
      if (shape.space == Space.GENERIC && lexer.accept("<")) {
        scope.declareRange(name, shape.bits, shape.elements, constants.literalInteger());
        lexer.expect(">");
      } else {
        declare(scope, name, shape);
      }
    } while (lexer.accept(","));
    lexer.expect(";");
  }

  /** A list of parameters in brackets, if there is one. */
  List<Symbol> parameters(Scope scope) {
    var parameters = new ArrayList<Symbol>();
    if (lexer.accept("(") && !lexer.accept(")")) {
      do {
        if (!lexer.at(".param") && !lexer.at(".reg")) {
          throw lexer.expected("a parameter");
        }
        Shape shape = shape(false);
        parameters.add(declare(scope, lexer.take(Lexer.Kind.WORD, "a name"), shape));
      } while (lexer.accept(","));
      lexer.expect(")");
    }
    return parameters;
  }

  /** Skips a bracketed list that says nothing about behaviour. */
  void skipBrackets(String open, String close) {
    lexer.expect(open);
    for (int depth = 1; depth > 0; lexer.take()) {
      if (lexer.kind() == Lexer.Kind.END) {
        throw lexer.expected("'" + close + "'");
      }
      depth += lexer.at(open) ? 1 : lexer.at(close) ? -1 : 0;
    }
  }

  private Shape shape(boolean external) {
    Space space = Objects.requireNonNullElse(Space.find(lexer.take().substring(1)), Space.GENERIC);
    int bits = 0;
    int elements = 1;
    long alignment = 1;
    boolean pointee = false;
    while (lexer.kind() == Lexer.Kind.DIRECTIVE) {
      String word = lexer.take().substring(1);
      switch (word) {
        case "align" -> {
          long value = constants.literalInteger();
          if (Long.bitCount(value) != 1 || value < 0 || value > LARGEST_ALIGNMENT) {
            throw lexer.error("an alignment must be a power of two up to " + LARGEST_ALIGNMENT);
          }
          alignment = pointee ? alignment : value;
        }
        case "v2", "v4" -> elements = word.charAt(1) - '0';
        case "ptr" -> pointee = true;
        case "attribute" -> skipBrackets("(", ")");
        case "texref", "samplerref", "surfref" -> throw lexer.unsupported("textures");
        default -> bits = pointee && Space.find(word) != null ? bits : bitsOf(word);
      }
    }
    if (bits == 0 || (bits == 1 && space != Space.GENERIC)) {
      throw lexer.expected("a type");
    }
    return new Shape(
        space, bits, elements, Math.max((int) alignment, bits / Byte.SIZE * elements), external);
  }

  private int bitsOf(String spelling) {
    Type type = Type.find(spelling);
    if (type == null && !spelling.equals("b128")) {
      throw lexer.error("'." + spelling + "' is not a type");
    }
    return type == null ? 128 : type.bits();
  }

  private Symbol declare(Scope scope, String name, Shape shape) {
    lexer.count(shape.elements);
    Symbol symbol =
        shape.space == Space.GENERIC
            ? Scope.register(name, shape.bits, shape.elements)
            : variable(name, shape);
    Symbol earlier = scope.declare(name, symbol);
    if (earlier != null && !(earlier instanceof Symbol.Variable variable && variable.external)) {
      throw lexer.error("'" + name + "' is declared twice");
    }
    return symbol;
  }

  private Symbol.Variable variable(String name, Shape shape) {
    var extents = new ArrayList<Long>();
    while (lexer.accept("[")) {
      extents.add(lexer.at("]") ? 0 : constants.integer());
      lexer.expect("]");
    }
    if (shape.elements > 1 || extents.isEmpty()) {
      extents.add((long) shape.elements);
    }
    long[] strides = new long[extents.size() + 1];
    strides[extents.size()] = 1;
    for (int i = extents.size() - 1; i >= 0; i--) {
      long extent = extents.get(i);
      if (extent < 0 || i > Constants.DEEPEST || (extent == 0 && i > 0)) {
        throw lexer.error("'" + name + "' has an impossible size");
      }
      if (extent > LARGEST_VARIABLE / strides[i + 1]) {
        throw lexer.error("'" + name + "' is too large");
      }
      strides[i] = strides[i + 1] * extent;
    }
    var initializers = new ArrayList<Symbol.Initializer>();
    long count = strides[0];
    Runnable unparsed = null;
    if (lexer.accept("=")) {
      if ((shape.space != Space.GLOBAL && shape.space != Space.CONST) || shape.bits > Long.SIZE) {
        throw lexer.error("'" + name + "' cannot have an initializer");
      }
      if (lazy && count != 0 && lexer.at("{")) {
        Lexer.Mark start = lexer.mark();
        lexer.skipBlock();
        unparsed =
            () -> {
              lexer.reset(start);
              initializers.clear();
              values(name, shape, strides, initializers);
            };
      } else {
        count = values(name, shape, strides, initializers);
      }
    }
    return new Symbol.Variable(
        name, shape, count * (shape.bits / Byte.SIZE), initializers, unparsed);
  }

  /** Parses a whole initializer, and returns the variable's elements. */
  private long values(String name, Shape shape, long[] strides, List<Symbol.Initializer> into) {
    long end = initializer(shape, strides, 0, 0, into);
    if (strides[0] != 0 && end > strides[0]) {
      throw lexer.error("'" + name + "' has more initializers than elements");
    }
    return Math.max(strides[0], end);
  }

  /** Parses the value or list for element {@code start}, and returns the element after it. */
  private long initializer(
      Shape shape, long[] strides, int depth, long start, List<Symbol.Initializer> into) {
    if (!lexer.accept("{")) {
      into.add(element(shape, start));
      return start + 1;
    }
    if (depth + 1 >= strides.length) {
      throw lexer.error("an initializer has more braces than its variable has dimensions");
    }
    long next = start;
    if (!lexer.at("}")) {
      do {
        next = initializer(shape, strides, depth + 1, next, into);
      } while (lexer.accept(","));
    }
    lexer.expect("}");
    return Math.max(next, start + strides[depth]);
  }

  private Symbol.Initializer element(Shape shape, long index) {
    if (lexer.kind() == Lexer.Kind.WORD) {
      return address(index, -1);
    }
    Operand number = constants.number();
    if (number instanceof Operand.Real real) {
      if (shape.bits < Float.SIZE) {
        throw lexer.error("a floating-point initializer needs 32 or 64 bits");
      }
      return new Symbol.Initializer(index, real.bits(shape.bits), null, false, -1);
    }
    long value = ((Operand.Int) number).value();
    if (!lexer.accept("(")) {
      return new Symbol.Initializer(index, value, null, false, -1);
    }
    Symbol.Initializer masked =
        lexer.kind() == Lexer.Kind.WORD
            ? address(index, value)
            : new Symbol.Initializer(index, constants.integer(), null, false, value);
    lexer.expect(")");
    return masked;
  }

  private Symbol.Initializer address(long index, long mask) {
    String symbol = lexer.take();
    boolean generic = symbol.equals("generic") && lexer.accept("(");
    if (generic) {
      symbol = lexer.take(Lexer.Kind.WORD, "a variable");
      lexer.expect(")");
    }
    return new Symbol.Initializer(index, constants.offset(), symbol, generic, mask);
  }
}
