package assay.ptx;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a name stands for. Symbols are equal only to themselves: scopes may repeat a name. */
public sealed interface Symbol {
  /** One register. A vector register has one of these for each of its elements. */
  final class Register implements Symbol {
    public final String name;
    public final int bits;

    Register(String name, int bits) {
      this.name = name;
      this.bits = bits;
    }
  }

  /** A register declared with {@code .v2} or {@code .v4}. */
  final class VectorRegister implements Symbol {
    public final List<Register> elements;

    VectorRegister(List<Register> elements) {
      this.elements = elements;
    }
  }

  /** A place in a function: the index of the statement that follows it. */
  final class Label implements Symbol {
    public final int statement;

    Label(int statement) {
      this.statement = statement;
    }
  }

  /** The labels of a {@code .branchtargets} list. */
  final class Targets implements Symbol {
    public final List<String> labels;

    Targets(List<String> labels) {
      this.labels = labels;
    }
  }

  /** Memory with a name. */
  final class Variable implements Symbol {
    public final String name;
    public final Space space;
    public final int elementBytes;
    public final int alignment;
    public final long bytes;

    /** Declared {@code .extern}; in shared memory, the launch gives the size. */
    public final boolean external;

    private final List<Initializer> initializers;
    private @Nullable Runnable unparsed;

    Variable(
        String name,
        Declarations.Shape shape,
        long bytes,
        List<Initializer> initializers,
        @Nullable Runnable unparsed) {
      this.name = name;
      this.space = shape.space();
      this.elementBytes = shape.bits() / Byte.SIZE;
      this.alignment = shape.alignment();
      this.external = shape.external();
      this.bytes = bytes;
      this.initializers = initializers;
      this.unparsed = unparsed;
    }

    /** Parses them, if that was put off. */
    public List<Initializer> initializers() {
      if (unparsed != null) {
        unparsed.run();
        unparsed = null;
      }
      return initializers;
    }
  }

  /** An entry or a device function. */
  final class Function implements Symbol {
    public final String name;
    public final boolean entry;
    public final int line;
    public final List<Symbol> parameters = new ArrayList<>();
    public final List<Symbol> results = new ArrayList<>();
    public final List<Statement> body = new ArrayList<>();

    /** The sizes after {@code .maxntid} and {@code .reqntid}; empty without the directive. */
    public final List<Long> maxThreads = new ArrayList<>();

    public final List<Long> requiredThreads = new ArrayList<>();

    /** The numbers after {@code .minnctapersm} and {@code .maxnreg}; empty without them. */
    public final List<Long> leastBlocks = new ArrayList<>();

    public final List<Long> mostRegisters = new ArrayList<>();

    /** The statements that follow {@code .pragma "nounroll"}. */
    public final BitSet rolled = new BitSet();

    public boolean defined;

    /** Whether it has {@code .explicitcluster}. */
    public boolean explicitCluster;

    /** The numbers after {@code .reqnctapercluster} and {@code .maxclusterrank}, or none. */
    public final List<Long> clusterSize = new ArrayList<>();

    public final List<Long> largestCluster = new ArrayList<>();

    /** The parameters, and the names declared outside any inner braces. */
    public final Scope scope;

    /** Where its body lies in the text, braces included, if that was skipped. */
    int bodyStart;

    int bodyEnd;
    @Nullable Runnable unparsed;

    /** Parses its body, and those of the functions that it names, if that was put off. */
    public void complete() {
      var pending = new ArrayDeque<>(List.of(this));
      while (!pending.isEmpty()) {
        Function next = pending.pop();
        if (next.unparsed != null) {
          next.unparsed.run();
          next.unparsed = null;
          for (Statement statement : next.body) {
            for (Operand operand : statement.operands()) {
              if (operand instanceof Operand.Name named
                  && scope.findOutermost(named.name()) instanceof Function callee) {
                pending.add(callee);
              }
            }
          }
        }
      }
    }

    Function(String name, boolean entry, int line, Scope scope) {
      this.scope = scope;
      this.name = name;
      this.entry = entry;
      this.line = line;
    }
  }

  /**
   * The first value of one element: {@code value}, plus the address of {@code symbol} if there is
   * one, of which {@code mask} then selects some bytes.
   */
  record Initializer(long index, long value, @Nullable String symbol, boolean generic, long mask) {}
}
