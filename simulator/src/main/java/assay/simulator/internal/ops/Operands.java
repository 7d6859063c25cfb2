package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Space;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.ptx.Type;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.SpecialRegister;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.race.Reach;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One statement being decoded: checks its operands and turns them into slots. */
final class Operands {
  private static final Set<String> GEOMETRY = Set.of("%tid", "%ntid", "%ctaid", "%nctaid");

  /** An address: the register in {@code slot} plus {@code offset}. */
  record Address(int slot, long offset) {
    long in(Register[] registers, int lane) {
      return registers[slot].get(lane) + offset;
    }

    /** The shared address, which is also the low half of a generic one. */
    long sharedIn(Register[] registers, int lane) {
      return in(registers, lane) & 0xffffffffL;
    }
  }

  /** Special registers that exist, but that the simulator has no value for. */
  private static final List<String> UNSUPPORTED_REGISTERS =
      List.of(
          "%tid",
          "%ntid",
          "%ctaid",
          "%nctaid",
          "%pm",
          "%envreg",
          "%reserved_smem",
          "%aggr_smem",
          "%current_graph");

  final RoutineBuilder routine;
  final Slots slots;
  final Statement statement;
  final Opcode opcode;
  final Op.Site site;

  Operands(RoutineBuilder routine, Statement statement, int instruction) {
    this.routine = routine;
    this.slots = routine.slots;
    this.statement = statement;
    opcode = Opcode.parse(statement.opcode());
    Operand.Name guard = statement.guard();
    site =
        guard == null
            ? new Op.Site(instruction, Op.Site.UNGUARDED, false)
            : new Op.Site(instruction, source(guard, Type.PRED), guard.not());
  }

  boolean matches(String syntax) {
    return routine.linker.module.admits(syntax, statement.opcode());
  }

  boolean has(String modifier) {
    return opcode.has(modifier);
  }

  boolean is(String mnemonic) {
    return opcode.mnemonic().equals(mnemonic);
  }

  int count() {
    return statement.operands().size();
  }

  void expectCount(int least, int most) {
    if (count() < least || count() > most) {
      String wanted = least == most ? Integer.toString(least) : least + " to " + most;
      throw error("takes " + wanted + " operands, not " + count());
    }
  }

  Operand get(int index) {
    return statement.operands().get(index);
  }

  /** The opcode's last type. */
  Type type() {
    return Objects.requireNonNull(Type.find(opcode.typeNames().getLast()));
  }

  /** The opcode's first space. */
  Space space() {
    for (String modifier : opcode.modifiers()) {
      Space space = Space.find(modifier);
      if (space != null) {
        return space;
      }
    }
    return Space.GENERIC;
  }

  int vectorSize() {
    return has("v2") ? 2 : has("v4") ? 4 : has("v8") ? 8 : 1;
  }

  /** The opcode's scope. */
  Reach reach() {
    return has("cta") ? Reach.BLOCK : has("cluster") ? Reach.CLUSTER : Reach.DEVICE;
  }

  Architecture architecture() {
    return routine.linker.module.architecture;
  }

  @Nullable Symbol symbol(Operand operand) {
    return operand instanceof Operand.Name name ? statement.scope().find(name.name()) : null;
  }

  /** A register that is written, of just the type's width. */
  int target(Operand operand, Type type) {
    return exact(wideTarget(operand, type), type, operand);
  }

  /** A register that is written, which loads and conversions allow to be wider than the type. */
  int wideTarget(Operand operand, Type type) {
    if (operand instanceof Operand.Name name
        && name.offset() == 0
        && !name.not()
        && !name.minus()) {
      if (name.name().equals("_")) {
        return slots.hidden("_", type.bits());
      }
      if (lookUp(name.name()) instanceof Symbol.Register register) {
        return fitting(register, type);
      }
    }
    throw error("needs a register for its result");
  }

  int source(int index, Type type) {
    return source(get(index), type);
  }

  int source(Operand operand, Type type) {
    return exact(wideSource(operand, type), type, operand);
  }

  /** A predicate may be written {@code !p}; the caller asks {@link #isNegated}. */
  int wideSource(Operand operand, Type type) {
    if (operand instanceof Operand.Int(long value, _)) {
      if (type.isFloat()) {
        throw error("needs a floating-point operand, not " + value);
      }
      routine.linker.literals.add(value);
      return slots.constant(type.bits(), type == Type.PRED && value != 0 ? 1 : value);
    }
    if (operand instanceof Operand.Real real && type.bits() >= Float.SIZE) {
      // ptxas does not convert a 0f literal in a 64-bit instruction: it extends its bits.
      return slots.constant(type.bits(), real.single() ? real.bits() : real.bits(type.bits()));
    }
    if (operand instanceof Operand.Element element
        && lookUp(element.name()) instanceof Symbol.Variable variable) {
      return slots.address(variable, element.index() * variable.elementBytes, type.bits());
    }
    if (operand instanceof Operand.Name name
        && !name.minus()
        && (!name.not() || type == Type.PRED)) {
      return named(name, type);
    }
    throw error("has an operand that cannot be a ." + type);
  }

  static boolean isNegated(Operand operand) {
    return operand instanceof Operand.Name name && name.not();
  }

  long constant(int index) {
    if (get(index) instanceof Operand.Int(long value, _)) {
      return value;
    }
    throw error("needs a constant as operand " + (index + 1));
  }

  /** A constant from 0 up to {@code count}. */
  int choice(int index, int count) {
    long value = constant(index);
    if (value < 0 || value >= count) {
      throw error("needs 0 to " + (count - 1) + " as operand " + (index + 1) + ", not " + value);
    }
    return (int) value;
  }

  /** The elements of a vector operand. One element needs no braces. */
  List<Operand> elements(Operand operand) {
    if (symbol(operand) instanceof Symbol.VectorRegister vector) {
      var elements = new ArrayList<Operand>();
      for (Symbol.Register element : vector.elements) {
        elements.add(Operand.Name.of(element.name));
      }
      return elements;
    }
    if (operand instanceof Operand.Name special && GEOMETRY.contains(special.name())) {
      // %tid and its kin are vectors whose fourth element is zero.
      String name = special.name();
      return List.of(
          Operand.Name.of(name + ".x"),
          Operand.Name.of(name + ".y"),
          Operand.Name.of(name + ".z"),
          new Operand.Int(0, false));
    }
    return operand instanceof Operand.Vector vector ? vector.elements() : List.of(operand);
  }

  /** The slots of a vector of {@code size} sources, or results if {@code written}. */
  int[] vector(int index, int size, Type type, boolean written) {
    List<Operand> elements = elements(get(index));
    if (elements.size() != size) {
      throw error(
          "needs " + size + " elements in operand " + (index + 1) + ", not " + elements.size());
    }
    int[] all = new int[size];
    for (int i = 0; i < size; i++) {
      all[i] = written ? wideTarget(elements.get(i), type) : wideSource(elements.get(i), type);
    }
    return all;
  }

  Address address(int index, Space space) {
    return address(get(index), index, space);
  }

  /** The same for a part of operand {@code index}. */
  Address address(Operand operand, int index, Space space) {
    if (operand instanceof Operand.Element element
        && lookUp(element.name()) instanceof Symbol.Variable variable) {
      return addressOf(variable, element.index() * variable.elementBytes, space);
    }
    if (!(operand instanceof Operand.Address address)) {
      throw error("needs an address in brackets as operand " + (index + 1));
    }
    if (address.base() == null) {
      return new Address(Slot.ZERO, address.offset());
    }
    Symbol base = lookUp(address.base());
    if (base instanceof Symbol.Variable variable) {
      return addressOf(variable, address.offset(), space);
    }
    if (!(base instanceof Symbol.Register register)) {
      throw error("cannot use '" + address.base() + "' as an address");
    }
    routine.linker.literals.add(address.offset());
    return new Address(fitting(register, Type.B16), address.offset());
  }

  int label(String name) {
    if (lookUp(name) instanceof Symbol.Label label) {
      return label.statement;
    }
    throw error("needs a label, not '" + name + "'");
  }

  BadInputException error(String problem) {
    return new BadInputException(place() + statement.opcode() + " " + problem);
  }

  CannotCheckException unsupported(String what) {
    return new CannotCheckException(place() + "the simulator does not support " + what);
  }

  private String place() {
    return routine.linker.module.syntax.lineOf(statement) + ": ";
  }

  private Address addressOf(Symbol.Variable variable, long offset, Space space) {
    if (space != Space.GENERIC
        && (space == Space.CLUSTER ? Space.SHARED : space) != variable.space) {
      throw error(
          "cannot reach '" + variable.name + "', which is in ." + variable.space + " space");
    }
    long window = space == Space.GENERIC ? Addresses.window(variable.space) : 0;
    return new Address(slots.address(variable, 0, Long.SIZE), offset + window);
  }

  private int named(Operand.Name name, Type type) {
    Symbol symbol = statement.scope().find(name.name());
    if (symbol instanceof Symbol.Register register) {
      if (name.offset() != 0) {
        throw unsupported("an offset on a register outside brackets");
      }
      return fitting(register, type);
    }
    if (symbol instanceof Symbol.Variable variable && type.bits() >= Integer.SIZE) {
      return slots.address(variable, name.offset(), type.bits());
    }
    if (symbol instanceof Symbol.Function function && type.bits() >= Integer.SIZE) {
      return slots.constant(type.bits(), routine.linker.addressOf(function));
    }
    SpecialRegister special = symbol == null ? SpecialRegister.find(name.name()) : null;
    if (special != null) {
      return slots.special(special, type.bits());
    }
    lookUp(name.name());
    throw error("cannot use '" + name.name() + "' as a ." + type);
  }

  private Symbol lookUp(String name) {
    Symbol symbol = statement.scope().find(name);
    if (symbol != null) {
      return symbol;
    }
    for (String prefix : UNSUPPORTED_REGISTERS) {
      if (name.startsWith(prefix)) {
        throw unsupported("the register " + name);
      }
    }
    throw error("uses '" + name + "', which is not declared");
  }

  private int fitting(Symbol.Register register, Type type) {
    if (register.bits > Long.SIZE) {
      throw unsupported("128-bit registers");
    }
    if (register.bits < type.bits() || (type == Type.PRED && register.bits != 1)) {
      throw mismatch(register.name, register.bits, type);
    }
    return slots.register(register);
  }

  private int exact(int slot, Type type, Operand operand) {
    if (slots.bits(slot) != type.bits()) {
      throw mismatch(((Operand.Name) operand).name(), slots.bits(slot), type);
    }
    return slot;
  }

  private BadInputException mismatch(String register, int bits, Type type) {
    String kind = bits == 1 ? "a predicate" : bits + " bits wide";
    return error("needs a ." + type + ", but '" + register + "' is " + kind);
  }
}
