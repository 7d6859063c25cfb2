package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.reference.BadInputException;
import assay.simulator.internal.engine.CallStack;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.SpecialRegister;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives out the register slots of one routine, and the places on its stack. */
final class Slots {
  final List<Slot> all = new ArrayList<>();

  private final Linker linker;
  private final Symbol.Function function;
  private final Map<Object, Integer> named = new HashMap<>();
  private final Map<Symbol.Variable, Long> offsets = new HashMap<>();

  /** Locals lie above the parameters, so that running off their end leaves the frame. */
  private final List<Integer> localSlots = new ArrayList<>();

  private final Map<Object, Lifetimes.Berth> berths = new HashMap<>();
  private long localBytes;
  private long parameterBytes;

  /** The parameters of calls share their places: each lives only within its braces. */
  private final List<Symbol.Variable> scoped = new ArrayList<>();

  private final List<Symbol.Variable> released = new ArrayList<>();

  Slots(Linker linker, Symbol.Function function) {
    this.linker = linker;
    this.function = function;
    constant(Long.SIZE, 0);
  }

  int bits(int slot) {
    return all.get(slot).bits();
  }

  /** Applies to the registers that have no slot yet. */
  void share(Map<Symbol, Lifetimes.Berth> assigned) {
    berths.putAll(assigned);
    berths.keySet().removeAll(named.keySet());
  }

  /** Whether it is a register that nothing reads. */
  boolean isIdle(@Nullable Symbol symbol) {
    Lifetimes.Berth berth = berths.get(symbol);
    return berth != null && berth.idle;
  }

  int register(Symbol.Register register) {
    Integer slot = named.get(register);
    if (slot != null) {
      return slot;
    }
    Lifetimes.Berth berth = berths.get(register);
    if (berth == null) {
      return add(register, new Slot.Declared(register.name, register.bits, false));
    }
    if (berth.slot == Slot.ZERO) {
      berth.slot = add(register, new Slot.Declared(register.name, register.bits, berth.fleeting));
    }
    return berth.slot;
  }

  /** A register that the PTX does not name: the carry flag, or a sink for {@code _}. */
  int hidden(String name, int bits) {
    List<Object> key = List.of(name, bits);
    Integer slot = named.get(key);
    return slot != null ? slot : add(key, new Slot.Declared(name, bits, false));
  }

  int constant(int bits, long value) {
    List<Object> key = List.of(bits, value);
    Integer slot = named.get(key);
    return slot != null ? slot : add(key, new Slot.Constant(Register.constant(bits, value)));
  }

  int special(SpecialRegister register, int bits) {
    List<Object> key = List.of(register, bits);
    Integer slot = named.get(key);
    return slot != null ? slot : add(key, new Slot.Special(register, bits));
  }

  boolean isOnStack(Symbol.Variable variable) {
    return variable.space == Space.LOCAL
        || (variable.space == Space.PARAM && linker.parameterOffset(variable) == null);
  }

  /** The slot that holds a variable's address, in its own space, plus {@code offset}. */
  int address(Symbol.Variable variable, long offset, int bits) {
    if (variable.space == Space.SHARED && linker.shared.packed) {
      var shared = new Slot.Shared(linker.addressOf(variable) + offset, bits);
      Integer slot = named.get(shared);
      return slot != null ? slot : add(shared, shared);
    }
    if (!isOnStack(variable)) {
      return constant(bits, linker.addressOf(variable) + offset);
    }
    long place = placeOf(variable) + offset;
    List<Object> key = List.of(variable.space, place, bits);
    Integer slot = named.get(key);
    if (slot != null) {
      return slot;
    }
    if (variable.space == Space.LOCAL) {
      localSlots.add(all.size());
    }
    return add(key, new Slot.Stack(place, bits));
  }

  /** Called between calls, when no inner braces are open. */
  void releaseScoped() {
    released.addAll(scoped);
    scoped.clear();
  }

  /** Completes the layout, and returns the size of the frame. */
  int finish() {
    long start = Math.ceilDiv(parameterBytes, CallStack.ALIGNMENT) * CallStack.ALIGNMENT;
    for (int slot : localSlots) {
      var local = (Slot.Stack) all.get(slot);
      all.set(slot, new Slot.Stack(start + local.offset(), local.bits()));
    }
    long bytes = localBytes == 0 ? parameterBytes : start + localBytes;
    if (bytes > CallStack.MOST_BYTES) {
      throw new BadInputException(
          linker.place(function) + function.name + " needs more than 512 KiB of local memory");
    }
    return (int) bytes;
  }

  private long placeOf(Symbol.Variable variable) {
    Long known = offsets.get(variable);
    if (known != null) {
      return known;
    }
    int alignment = Math.clamp(variable.alignment, Long.BYTES, CallStack.ALIGNMENT);
    long offset;
    if (variable.space == Space.LOCAL) {
      offset = Math.ceilDiv(localBytes, alignment) * alignment;
      localBytes = offset + variable.bytes;
    } else {
      boolean inner = function.scope.find(variable.name) != variable;
      offset = inner ? reuse(variable) : -1;
      if (offset < 0) {
        offset = Math.ceilDiv(parameterBytes, alignment) * alignment;
        parameterBytes = offset + variable.bytes;
      }
      if (inner) {
        scoped.add(variable);
      }
    }
    offsets.put(variable, offset);
    return offset;
  }

  private long reuse(Symbol.Variable variable) {
    for (int i = 0; i < released.size(); i++) {
      if (released.get(i).bytes == variable.bytes
          && released.get(i).alignment == variable.alignment) {
        return placeOf(released.remove(i));
      }
    }
    return -1;
  }

  private int add(Object key, Slot slot) {
    named.put(key, all.size());
    all.add(slot);
    return all.size() - 1;
  }
}
