package assay.runtime.internal.kernel;

import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.image.FatBinary;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.link.Places;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.memory.Heap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** The modules of a process, and the host addresses by which nvcc's code names what is in them. */
public final class Modules {
  /** Its name stays in the process until it is needed. */
  private record Symbol(Code code, long name) {}

  private final Machine machine;
  private final Guest guest;
  private final Places places;
  private final Heap heap;
  private final Set<Code> all = new LinkedHashSet<>();
  private final Map<Long, Code> registered = new HashMap<>();
  private final Map<Long, Symbol> functions = new HashMap<>();
  private final Map<Long, Symbol> variables = new HashMap<>();
  private final Map<Long, Routine> routines = new HashMap<>();
  private int count;

  public Modules(Machine machine, Guest guest, Places places, Heap heap) {
    this.machine = machine;
    this.guest = guest;
    this.places = places;
    this.heap = heap;
  }

  public void registerBinary(long wrapper) {
    int number = ++count;
    registered.put(wrapper, add(() -> places.fileOf(wrapper) + "#" + number, () -> ptxAt(wrapper)));
  }

  public void registerFunction(long wrapper, long stub, long name) {
    // Each file that instantiates a template registers it, under one stub.
    functions.putIfAbsent(stub, new Symbol(binary(wrapper), name));
  }

  public void registerVariable(long wrapper, long shadow, long name) {
    variables.put(shadow, new Symbol(binary(wrapper), name));
  }

  public void registerManaged(long wrapper, long pointer, long name) {
    binary(wrapper).managed.add(new Code.Managed(pointer, name));
    registerVariable(wrapper, pointer, name);
  }

  public void unregister(long wrapper) {
    Code code = registered.remove(wrapper);
    if (code != null) {
      functions.values().removeIf(symbol -> symbol.code == code);
      variables.values().removeIf(symbol -> symbol.code == code);
      routines.clear();
      unload(code);
    }
  }

  public Code binary(long wrapper) {
    return Objects.requireNonNull(registered.get(wrapper), "a fat binary that is not registered");
  }

  public Optional<Routine> function(long stub) {
    Symbol symbol = functions.get(stub);
    return symbol == null
        ? Optional.empty()
        : Optional.of(
            routines.computeIfAbsent(stub, _ -> symbol.code.routine(guest.string(symbol.name))));
  }

  public Allocation variable(long shadow) {
    Symbol symbol = variables.get(shadow);
    if (symbol != null) {
      return symbol.code.variable(guest.string(symbol.name));
    }
    // The host names a managed variable by its true address.
    return heap.find(shadow)
        .filter(found -> found.kind == Allocation.Kind.MANAGED && found.address == shadow)
        .orElseThrow(Status.INVALID_SYMBOL::error);
  }

  /** The PTX of an image in the process: text, a fat binary or a cubin. */
  public String ptxAt(long address) {
    return FatBinary.isBinary(guest.ints(address, 1)[0])
        ? FatBinary.ptx(guest::read, address, machine.specs.limits.computeCapability())
        : guest.string(address);
  }

  /** Loads PTX for the driver API, which tells at once whether it is valid. */
  public Code load(String ptx) {
    String name = "module#" + ++count;
    Code code = add(() -> name, () -> ptx);
    code.image();
    return code;
  }

  public void unload(Code code) {
    all.remove(code);
    code.unload();
  }

  public void reset() {
    all.forEach(Code::reset);
  }

  /** The process has ended. */
  public void close() {
    all.forEach(Code::unload);
  }

  private Code add(Supplier<String> name, Supplier<String> ptx) {
    var code = new Code(machine, guest, heap, name, ptx);
    all.add(code);
    return code;
  }
}
