package assay.cuda.internal.driver;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import assay.reference.CannotCheckException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Optional;

/** A C function that returns a status. Handles and device addresses are passed as longs. */
@SuppressWarnings("restricted")
final class NativeFunction {
  private final MethodHandle handle;

  NativeFunction(SymbolLookup library, String name, MemoryLayout... parameters) {
    MemorySegment address =
        library
            .find(name)
            .orElseThrow(
                () -> new CannotCheckException("CUDA here is older than 12: it lacks " + name));
    handle =
        Linker.nativeLinker()
            .downcallHandle(address, FunctionDescriptor.of(JAVA_INT, parameters))
            .asSpreader(Object[].class, parameters.length);
  }

  /** Loads a library for the life of the process, if the system's loader finds it. */
  static Optional<SymbolLookup> library(String name) {
    try {
      return Optional.of(SymbolLookup.libraryLookup(name, Arena.global()));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  int call(Object... arguments) {
    try {
      return (int) handle.invokeExact(arguments);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException("a C function cannot throw", e);
    }
  }
}
