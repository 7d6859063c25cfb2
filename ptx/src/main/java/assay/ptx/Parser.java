package assay.ptx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Parses a module's directives and the heads of its functions. */
final class Parser {
  private static final int NEWEST_MAJOR_VERSION = 9;
  private static final int FUNCTION_TOKENS = 4;

  private final String name;
  private final boolean lazy;
  private final Lexer lexer;
  private final Constants constants;
  private final Declarations declarations;
  private final Scope scope = new Scope(null);
  private final Map<Long, String> files = new HashMap<>();
  private int target;
  private boolean specific;
  private boolean debug;
  private boolean wideAddresses;

  Parser(String name, String text, boolean lazy) {
    this.lazy = lazy;
    this.name = name;
    lexer = new Lexer(name, text);
    constants = new Constants(lexer);
    declarations = new Declarations(lexer, constants, lazy);
  }

  ModuleSyntax module() {
    lexer.expect(".version");
    version();
    while (lexer.kind() != Lexer.Kind.END) {
      directive();
    }
    if (target == 0) {
      throw lexer.expected("a .target");
    }
    if (!wideAddresses) {
      throw lexer.unsupported("32-bit addresses: the module needs .address_size 64");
    }
    return new ModuleSyntax(name, target, specific, debug, scope, files);
  }

  private void version() {
    String version = lexer.text();
    int dot = version.indexOf('.');
    int major = dot < 0 ? 0 : digits(version.substring(0, dot));
    if (lexer.kind() != Lexer.Kind.NUMBER || major == 0) {
      throw lexer.expected("a version such as 8.0");
    }
    if (major > NEWEST_MAJOR_VERSION) {
      throw lexer.unsupported("PTX " + version);
    }
    lexer.take();
  }

  private void directive() {
    boolean external = lexer.accept(".extern");
    if (!external && (lexer.at(".visible") || lexer.at(".weak") || lexer.at(".common"))) {
      lexer.take();
    }
    if (lexer.at(".entry") || lexer.at(".func")) {
      function();
    } else if (lexer.at(".global") || lexer.at(".shared") || lexer.at(".const")) {
      declarations.statement(scope, external);
    } else if (lexer.accept(".target")) {
      target();
    } else if (lexer.accept(".address_size")) {
      wideAddresses = constants.literalInteger() == Long.SIZE;
    } else if (lexer.accept(".file")) {
      file();
    } else if (lexer.accept(".section")) {
      lexer.take();
      declarations.skipBrackets("{", "}");
    } else if (lexer.accept(".alias")) {
      alias();
    } else if (lexer.at(".pragma")) {
      BodyParser.skipStatement(lexer);
    } else if (!lexer.accept(";")) {
      throw lexer.expected("a directive");
    }
  }

  private void target() {
    do {
      String word = lexer.take(Lexer.Kind.WORD, "a target such as sm_80");
      if (word.startsWith("sm_") || word.startsWith("compute_")) {
        target = digits(word.substring(word.indexOf('_') + 1));
        specific = word.endsWith("a");
      }
      debug |= word.equals("debug");
    } while (lexer.accept(","));
  }

  /** The number that a few leading digits spell, or 0. */
  private static int digits(String text) {
    int value = 0;
    for (int i = 0; i < Math.min(text.length(), 4) && Character.isDigit(text.charAt(i)); i++) {
      value = value * 10 + text.charAt(i) - '0';
    }
    return value;
  }

  private void file() {
    long number = constants.literalInteger();
    String path = lexer.take(Lexer.Kind.STRING, "a file name");
    files.put(number, lexer.kind() == Lexer.Kind.STRING ? path + "/" + lexer.take() : path);
    while (lexer.accept(",")) {
      constants.literalInteger();
    }
  }

  private void alias() {
    String alias = lexer.take(Lexer.Kind.WORD, "a name");
    lexer.expect(",");
    if (!(scope.find(lexer.text()) instanceof Symbol.Function function)) {
      throw lexer.expected("a function");
    }
    lexer.take();
    scope.declare(alias, function);
    lexer.expect(";");
  }

  private void function() {
    int line = lexer.line();
    boolean entry = lexer.take().equals(".entry");
    if (lexer.accept(".attribute")) {
      declarations.skipBrackets("(", ")");
    }
    lexer.count(FUNCTION_TOKENS);
    var inner = new Scope(scope);
    List<Symbol> results = entry ? List.of() : declarations.parameters(inner);
    var function = new Symbol.Function(lexer.take(Lexer.Kind.WORD, "a name"), entry, line, inner);
    function.results.addAll(results);
    function.parameters.addAll(declarations.parameters(inner));
    while (lexer.kind() == Lexer.Kind.DIRECTIVE) {
      tuning(function);
    }
    function.defined = !lexer.accept(";");
    Symbol earlier = scope.find(function.name);
    boolean taken = earlier != null && !(earlier instanceof Symbol.Function f && !f.defined);
    if (taken && function.defined) {
      throw lexer.error("'" + function.name + "' is defined twice");
    }
    if (!taken) {
      scope.declare(function.name, function);
    }
    if (function.defined && lazy) {
      Lexer.Mark start = lexer.mark();
      function.bodyStart = start.position();
      function.bodyEnd = lexer.skipBlock();
      function.unparsed =
          () -> {
            lexer.reset(start);
            body(function);
          };
    } else if (function.defined) {
      body(function);
    }
  }

  private void body(Symbol.Function function) {
    new BodyParser(lexer, constants, declarations, function).block(function.scope, 0);
  }

  private void tuning(Symbol.Function function) {
    switch (lexer.text()) {
      case ".maxntid" -> function.maxThreads.addAll(numbers());
      case ".reqntid" -> function.requiredThreads.addAll(numbers());
      case ".explicitcluster" -> {
        lexer.take();
        function.explicitCluster = true;
      }
      case ".reqnctapercluster" -> function.clusterSize.addAll(numbers());
      case ".maxclusterrank" -> function.largestCluster.addAll(numbers());
      case ".minnctapersm" -> function.leastBlocks.addAll(numbers());
      case ".maxnreg" -> function.mostRegisters.addAll(numbers());
      case ".maxnctapersm",
          ".blocksareclusters",
          ".abi_preserve",
          ".abi_preserve_control",
          ".noreturn" ->
          numbers();
      case ".pragma" -> BodyParser.skipStatement(lexer);
      default -> throw lexer.expected("'{'");
    }
  }

  /** The numbers after the current directive. */
  private List<Long> numbers() {
    lexer.take();
    var numbers = new ArrayList<Long>();
    if (lexer.kind() == Lexer.Kind.NUMBER) {
      do {
        numbers.add(constants.literalInteger());
      } while (lexer.accept(","));
    }
    return numbers;
  }
}
