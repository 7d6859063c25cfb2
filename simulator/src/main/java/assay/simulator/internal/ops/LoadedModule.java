package assay.simulator.internal.ops;

import assay.ptx.ModuleSyntax;
import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.alu.Syntax;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.memory.Region;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** A module whose variables are in a device's memory. Its kernels are decoded on request. */
public final class LoadedModule {

  private static final long FIRST_FUNCTION = 0x1000;
  private static final int CONSTANT_BYTES = 64 * 1024;

  final ModuleSyntax syntax;
  final Architecture architecture;
  final List<Region> constants = new ArrayList<>();

  /** The functions whose addresses stand in initializers. */
  final List<Symbol.Function> addressedFunctions = new ArrayList<>();

  /** Whether its global variables are no outputs. */
  public boolean scratch;

  private final Set<Region> named = new HashSet<>();
  private final Map<String, Map<String, Boolean>> admitted = new HashMap<>();
  private final GlobalMemory memory;
  private final Map<Symbol, Region> regions = new LinkedHashMap<>();
  private final Map<Symbol, Long> functions = new HashMap<>();

  public LoadedModule(ModuleSyntax syntax, GlobalMemory memory, Architecture architecture) {
    this.syntax = syntax;
    this.architecture = architecture;
    this.memory = memory;
    if (syntax.target() > architecture.target()) {
      throw new CannotCheckException(
          "%s: the simulator, as %s, runs PTX up to sm_%s, not sm_%s"
              .formatted(
                  syntax.name(), architecture.title(), architecture.target(), syntax.target()));
    }
    for (Symbol symbol : syntax.scope().symbols()) {
      if (symbol instanceof Symbol.Function) {
        functions.putIfAbsent(symbol, FIRST_FUNCTION + 16L * functions.size());
      }
    }
  }

  /**
   * Decodes an entry and the functions that it can call.
   *
   * @throws BadInputException if there is no such entry, or its code is not valid
   */
  public Program link(String entry) {
    var names = new ArrayList<String>();
    for (Symbol symbol : syntax.scope().symbols()) {
      if (symbol instanceof Symbol.Function function && function.entry && function.defined) {
        if (function.name.equals(entry)) {
          named.clear();
          function.complete();
          return new Linker(this, function).link();
        }
        names.add(function.name);
      }
    }
    throw new BadInputException(
        "%s has no entry '%s'; it has %s"
            .formatted(syntax.name(), entry, names.isEmpty() ? "none" : String.join(", ", names)));
  }

  /** The variables that the kernel linked last names. */
  public Set<Region> lastNamed() {
    return Set.copyOf(named);
  }

  public Optional<Region> variable(String name) {
    if (syntax.scope().find(name) instanceof Symbol.Variable variable
        && variable.space != Space.SHARED) {
      addressOf(variable);
      return Optional.ofNullable(regions.get(variable));
    }
    return Optional.empty();
  }

  /** The global variables that exist so far, without those on the host. */
  public List<Region> globals() {
    return regions.values().stream()
        .filter(region -> memory.nearest(region.address) == region)
        .toList();
  }

  /** Gives a variable an address at which something else will provide the memory. */
  public void relocate(String name, long address) {
    if (syntax.scope().find(name) instanceof Symbol.Variable variable) {
      Region old = regions.put(variable, new Region(name, Space.GLOBAL, address, variable.bytes));
      Optional.ofNullable(old).ifPresent(memory::free);
    }
  }

  public void free() {
    for (Region region : regions.values()) {
      memory.free(region);
    }
  }

  /** A kernel has thousands of statements, and few opcodes. */
  boolean admits(String table, String opcode) {
    return admitted
        .computeIfAbsent(table, _ -> new HashMap<>())
        .computeIfAbsent(opcode, _ -> Syntax.admits(table, Opcode.parse(opcode)));
  }

  long addressOf(Symbol.Function function) {
    return Objects.requireNonNull(functions.get(function));
  }

  /** The address of a global or constant variable, which is created when first asked for. */
  long addressOf(Symbol.Variable variable) {
    var uninitialized = new ArrayDeque<Symbol.Variable>();
    Region region = regionOf(variable, uninitialized);
    while (!uninitialized.isEmpty()) {
      Symbol.Variable next = uninitialized.pop();
      for (Symbol.Initializer initializer : next.initializers()) {
        long value = initializer.value() + addressIn(initializer, uninitialized);
        long mask = initializer.mask();
        regionOf(next, uninitialized)
            .put(
                initializer.index() * next.elementBytes,
                next.elementBytes,
                (value & mask) >>> Long.numberOfTrailingZeros(mask));
      }
    }
    named.add(region);
    return region.address;
  }

  private long addressIn(Symbol.Initializer initializer, Deque<Symbol.Variable> uninitialized) {
    if (initializer.symbol() == null) {
      return 0;
    }
    Symbol symbol = syntax.scope().find(initializer.symbol());
    if (symbol instanceof Symbol.Function function) {
      addressedFunctions.add(function);
      return addressOf(function);
    }
    if (symbol instanceof Symbol.Variable variable && variable.space != Space.SHARED) {
      long window = initializer.generic() ? Addresses.window(variable.space) : 0;
      return window + regionOf(variable, uninitialized).address;
    }
    throw new BadInputException(
        syntax.name()
            + ": an initializer names '"
            + initializer.symbol()
            + "', which has no address");
  }

  private Region regionOf(Symbol.Variable variable, Deque<Symbol.Variable> uninitialized) {
    Region region = regions.get(variable);
    if (region != null) {
      return region;
    }
    if (variable.external) {
      throw new CannotCheckException(
          syntax.name() + ": '" + variable.name + "' is defined in another module");
    }
    if (variable.space == Space.GLOBAL) {
      region = memory.allocate(variable.name, variable.bytes);
      region.fill((byte) 0);
      region.scratch = scratch;
    } else {
      region = constant(variable);
    }
    regions.put(variable, region);
    uninitialized.add(variable);
    return region;
  }

  private Region constant(Symbol.Variable variable) {
    if (variable.bytes > CONSTANT_BYTES) {
      throw new BadInputException(
          syntax.name() + ": '" + variable.name + "' does not fit the 64 KiB of constant memory");
    }
    long address = Addresses.ofVariable(constants.size(), constantOffset(variable));
    var region = new Region(variable.name, Space.CONST, address, variable.bytes);
    // Blocks read constants with no lock, so the page exists before they start.
    region.page(0);
    constants.add(region);
    return region;
  }

  /** As ptxas does: the module's constants are packed as declared. */
  private long constantOffset(Symbol.Variable wanted) {
    long offset = 0;
    for (Symbol symbol : syntax.scope().symbols()) {
      if (symbol instanceof Symbol.Variable variable && variable.space == Space.CONST) {
        offset = Math.ceilDiv(offset, variable.alignment) * variable.alignment;
        if (variable == wanted) {
          return offset;
        }
        offset += variable.bytes;
      }
    }
    return 0;
  }
}
