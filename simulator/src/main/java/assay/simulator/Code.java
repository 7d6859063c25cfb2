package assay.simulator;

import assay.ptx.ModuleSyntax;
import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Hosting;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.memory.GlobalBuffer;
import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.ops.LoadedModule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A module that the simulator has loaded. */
final class Code implements Hosting.Image {
  /** A linked kernel, and the module's variables that it names. */
  static final class Entry implements Kernel {
    final Code module;
    final Program program;
    final Set<Region> variables;
    private @Nullable String text;
    private @Nullable Boolean polls;

    private Entry(Code module, Program program, Set<Region> variables) {
      this.module = module;
      this.program = program;
      this.variables = variables;
    }

    boolean mayPoll() {
      if (polls == null) {
        polls =
            program.info().instructions().stream()
                .map(KernelInfo.Instruction::opcode)
                .distinct()
                .anyMatch(POLL.asMatchPredicate());
      }
      return polls;
    }

    @Override
    public String name() {
      return program.entry().name;
    }
  }

  private static final Pattern POLL = Pattern.compile("atom.*|ld.*\\.(volatile|acquire|relaxed).*");

  final Simulator device;
  final ModuleSyntax syntax;

  /** For each constant of a hosted module, the buffer that it is copied from at a launch. */
  final Map<Region, GlobalBuffer> mirrors = new LinkedHashMap<>();

  private final String ptx;
  private final GlobalMemory memory;
  private final LoadedModule module;
  private final Map<String, Entry> entries = new HashMap<>();
  private boolean unloaded;

  Code(Simulator device, String ptx, ModuleSyntax syntax, GlobalMemory memory, Architecture gpu) {
    this.device = device;
    this.ptx = ptx;
    this.syntax = syntax;
    this.memory = memory;
    module = new LoadedModule(syntax, memory, gpu);
  }

  @Override
  public Kernel kernel(String name) {
    checkLoaded();
    Entry entry = entries.get(name);
    if (entry == null) {
      Program program = module.link(name);
      entry = new Entry(this, program, module.lastNamed());
      entries.put(name, entry);
      if (module.scratch) {
        entry.variables.stream()
            .filter(region -> region.space == Space.CONST)
            .forEach(region -> mirrors.computeIfAbsent(region, this::mirror));
      }
    }
    return entry;
  }

  @Override
  public boolean hasKernel(String entry) {
    return syntax.scope().find(entry) instanceof Symbol.Function function
        && function.entry
        && function.defined;
  }

  @Override
  public Optional<DeviceBuffer> variable(String name) {
    checkLoaded();
    return module
        .variable(name)
        .map(
            region ->
                region.space == Space.GLOBAL
                    ? new GlobalBuffer(memory, region)
                    : mirrors.computeIfAbsent(region, this::mirror));
  }

  @Override
  public List<DeviceBuffer> variables() {
    var all = new ArrayList<DeviceBuffer>(mirrors.values());
    module.globals().forEach(region -> all.add(new GlobalBuffer(memory, region)));
    return all;
  }

  @Override
  public void relocate(String variable, long address) {
    module.relocate(variable, address);
  }

  @Override
  public void close() {
    unloaded = true;
    module.free();
    mirrors.values().forEach(GlobalBuffer::close);
  }

  /** What an assembler needs for a kernel. Its answer is remembered while this text lives. */
  String textOf(Entry entry) {
    if (entry.text == null) {
      entry.text = syntax.withoutOtherEntries(ptx, entry.program.entry());
    }
    return entry.text;
  }

  /** Makes its variables scratch. */
  void keepUndefined() {
    module.scratch = true;
  }

  void checkLoaded() {
    device.checkOpen();
    if (unloaded) {
      throw new IllegalStateException("the module is closed");
    }
  }

  private GlobalBuffer mirror(Region constant) {
    Region region = memory.allocate(constant.name, constant.bytes);
    region.scratch = true;
    region.copy(0, constant, 0, constant.bytes);
    return new GlobalBuffer(memory, region);
  }
}
