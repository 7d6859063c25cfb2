package assay.runtime.internal.api;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.image.FatBinary;
import assay.runtime.internal.kernel.Code;
import assay.runtime.internal.memory.Allocation;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.util.function.Supplier;

/** Modules: those that nvcc's code registers, those that a program loads, and what is in them. */
final class ModuleCalls {
  private static final int LAZY_LOADING = 2;
  private static final int PTX_INPUT = 1;

  /** A link of one piece of PTX, which is all that some programs use the linker for. */
  private static final class Link {
    String ptx = "";
  }

  private ModuleCalls() {}

  static void addTo(Table table) {
    addRegistration(table);
    table.add(
        "cuModuleLoadData cuModuleLoadDataEx cuModuleLoadFatBinary",
        call -> load(call, imageAt(call)));
    table.add(
        Table.Needs.DEVICE,
        "cuLibraryLoadData cudaLibraryLoadData",
        call -> load(call, imageAt(call)));
    table.add("cuModuleLoad", call -> load(call, file(call)));
    table.add(
        Table.Needs.DEVICE,
        "cuLibraryLoadFromFile cudaLibraryLoadFromFile",
        call -> load(call, file(call)));
    table.add(
        Table.Needs.DEVICE,
        "cuModuleUnload cuLibraryUnload cudaLibraryUnload",
        call -> {
          Code code = call.object(0, Code.class);
          call.handles.remove(code);
          call.context.modules.unload(code);
        });
    table.add(
        Table.Needs.DEVICE,
        "cuModuleGetFunction cuLibraryGetKernel cudaLibraryGetKernel",
        call -> call.putHandle(0, call.object(1, Code.class).find(call.string(2))));
    table.add(
        "cuModuleGetGlobal_v2 cuLibraryGetGlobal cudaLibraryGetGlobal",
        call -> {
          Allocation variable = call.object(2, Code.class).variable(call.string(3));
          call.putLongIfAsked(0, variable.address);
          call.putLongIfAsked(1, variable.bytes);
        });
    table.add("cuLibraryGetModule", call -> call.putHandle(0, call.object(1, Code.class)));
    table.add(
        "cuFuncGetModule cuKernelGetLibrary",
        call -> call.putHandle(0, LaunchCalls.routine(call, call.word(1)).code));
    table.add(
        "cuKernelGetFunction cudaGetFuncBySymbol cudaGetKernel",
        call -> call.putHandle(0, LaunchCalls.routine(call, call.word(1))));
    table.add(Table.Needs.DEVICE, "cuModuleGetLoadingMode", call -> call.putInt(0, LAZY_LOADING));
    table.add(
        "cudaGetSymbolAddress",
        call -> call.putLong(0, call.context.modules.variable(call.word(1)).address));
    table.add(
        "cudaGetSymbolSize",
        call -> call.putLong(0, call.context.modules.variable(call.word(1)).bytes));
    table.add("cuLinkCreate_v2", call -> call.putHandle(3, new Link()));
    table.add(
        "cuLinkAddData_v2",
        call -> {
          Link link = call.object(0, Link.class);
          if (call.int32(1) != PTX_INPUT || !link.ptx.isEmpty()) {
            throw Call.unsupported("linking anything but one piece of PTX");
          }
          link.ptx = new String(call.struct(2, call.int32(3)).array(), StandardCharsets.UTF_8);
        });
    table.add(
        "cuLinkComplete",
        call -> {
          String ptx = call.object(0, Link.class).ptx;
          call.putLong(1, call.guest.intern(ptx));
          call.putLongIfAsked(2, ptx.getBytes(StandardCharsets.UTF_8).length + 1L);
        });
    table.add("cuLinkDestroy", call -> call.handles.remove(call.object(0, Link.class)));
  }

  /** These are posted, so their handlers cannot ask the process anything. */
  private static void addRegistration(Table table) {
    Table.Needs nothing = Table.Needs.NOTHING;
    table.add(
        nothing,
        "__cudaRegisterFatBinary",
        call -> call.context.modules.registerBinary(call.word(0)));
    table.add(
        nothing,
        "__cudaRegisterFatBinaryEnd __cudaRegisterHostVar __cudaRegisterUnifiedTable",
        _ -> {});
    table.add(
        nothing,
        "__cudaUnregisterFatBinary",
        call -> call.context.modules.unregister(call.word(0)));
    table.add(
        nothing,
        "__cudaRegisterFunction",
        call -> call.context.modules.registerFunction(call.word(0), call.word(1), call.word(3)));
    table.add(
        nothing,
        "__cudaRegisterVar",
        call -> call.context.modules.registerVariable(call.word(0), call.word(1), call.word(3)));
    table.add(
        nothing,
        "__cudaRegisterManagedVar",
        call -> call.context.modules.registerManaged(call.word(0), call.word(1), call.word(3)));
    table.add(
        "__cudaInitModule",
        call -> {
          call.context.modules.binary(call.word(0)).image();
          call.result = 1;
        });
    // The stub serves as the kernel's handle.
    table.add(nothing, "__cudaGetKernel", call -> call.putLong(0, call.word(1)));
  }

  private static void load(Call call, Supplier<String> ptx) {
    try {
      call.putHandle(0, call.context.modules.load(ptx.get()));
    } catch (BadInputException e) {
      // The driver might take what this parser does not, so an error here would blame the program.
      throw new CannotCheckException("the simulator cannot read the module: " + e.getMessage(), e);
    }
  }

  private static Supplier<String> imageAt(Call call) {
    return () -> call.context.modules.ptxAt(call.pointer(1));
  }

  private static Supplier<String> file(Call call) {
    byte[] image;
    try {
      image = Files.readAllBytes(call.guest.directory().resolve(call.string(1)));
    } catch (IOException | InvalidPathException _) {
      throw Status.FILE_NOT_FOUND.error();
    }
    return () -> FatBinary.ptx(image, call.specs.limits.computeCapability());
  }
}
