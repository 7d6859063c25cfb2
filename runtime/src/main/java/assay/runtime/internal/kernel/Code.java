package assay.runtime.internal.kernel;

import assay.reference.device.DeviceBuffer;
import assay.reference.device.Hosting;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.memory.Heap;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A module of a process. It is unpacked and parsed when something in it is first needed. */
public final class Code {
  /** A {@code __managed__} variable: where the host keeps its address, and where its name is. */
  record Managed(long pointer, long name) {}

  final Machine machine;
  final List<Managed> managed = new ArrayList<>();
  private final Guest guest;
  private final Heap heap;
  private final Supplier<String> name;
  private final Supplier<String> ptx;
  private final Map<String, Routine> routines = new HashMap<>();
  private final Map<String, Allocation> onHost = new HashMap<>();
  private Hosting.@Nullable Image image;
  private boolean unloaded;

  Code(Machine machine, Guest guest, Heap heap, Supplier<String> name, Supplier<String> ptx) {
    this.machine = machine;
    this.guest = guest;
    this.heap = heap;
    this.name = name;
    this.ptx = ptx;
  }

  public Hosting.Image image() {
    Status.INVALID_RESOURCE_HANDLE.unless(!unloaded);
    if (image == null) {
      image = machine.hosting.load(name.get(), ptx.get());
      for (Managed variable : managed) {
        moveToHost(image, variable);
      }
    }
    return image;
  }

  /** A function that the module is known to have. */
  Routine routine(String entry) {
    return routines.computeIfAbsent(entry, _ -> new Routine(this, entry));
  }

  public Routine find(String entry) {
    Status.SYMBOL_NOT_FOUND.unless(image().hasKernel(entry));
    return routine(entry);
  }

  public Allocation variable(String variable) {
    Hosting.Image loaded = image();
    Allocation moved = onHost.get(variable);
    if (moved != null) {
      return moved;
    }
    DeviceBuffer buffer = loaded.variable(variable).orElseThrow(Status.SYMBOL_NOT_FOUND::error);
    heap.adopt(buffer);
    return heap.find(buffer.address()).orElseThrow();
  }

  /** Makes the variables that kernels use known to the race check. */
  void adoptVariables() {
    image().variables().forEach(heap::adopt);
  }

  /** Its variables start afresh when it is next needed. */
  void reset() {
    if (image != null) {
      for (DeviceBuffer variable : image.variables()) {
        heap.find(variable.address()).ifPresent(allocation -> heap.free(allocation, null));
      }
      image.close();
      image = null;
      routines.values().forEach(Routine::reset);
    }
  }

  void unload() {
    reset();
    unloaded = true;
  }

  private void moveToHost(Hosting.Image loaded, Managed variable) {
    String symbol = guest.string(variable.name);
    DeviceBuffer initial = loaded.variable(symbol).orElseThrow(Status.INVALID_SYMBOL::error);
    Allocation allocation =
        onHost.computeIfAbsent(
            symbol,
            _ -> heap.allocateOnHost(Allocation.Kind.MANAGED, symbol, initial.bytes(), null));
    MemorySegment bytes = MemorySegment.ofArray(new byte[Math.toIntExact(initial.bytes())]);
    initial.read(0, bytes);
    guest.write(allocation.address, bytes);
    guest.putLongs(variable.pointer, allocation.address);
    loaded.relocate(symbol, allocation.address);
  }
}
