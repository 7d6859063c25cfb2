package assay.simulator;

import assay.ptx.ModuleSyntax;
import assay.ptx.Scope;
import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Finding;
import assay.reference.device.Hosting;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.reference.device.Touched;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.engine.Reporter;
import assay.simulator.internal.launch.Ptxas;
import assay.simulator.internal.memory.Footprint;
import assay.simulator.internal.memory.GlobalBuffer;
import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Region;
import java.lang.foreign.MemorySegment;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/** The simulator's side of a CUDA runtime. */
final class Host implements Hosting {
  /** A grid's barrier counts in the second word of its workspace. */
  private static final int WORKSPACE_BYTES = 32;

  /** Any kernel has the registers for a block of this size. */
  private static final int SMALL_BLOCK = 256;

  private static final int SCAN_BYTES = 1 << 20;

  private record Parsed(String ptx, ModuleSyntax syntax) {}

  /** By name. One process after another may load the same modules. */
  private final Map<String, SoftReference<Parsed>> parsed = new HashMap<>();

  private final Simulator device;
  private final GlobalMemory memory;

  Host(Simulator device, GlobalMemory memory) {
    this.device = device;
    this.memory = memory;
  }

  @Override
  public Image load(String name, String ptx) {
    Parsed known =
        Optional.ofNullable(parsed.get(name))
            .map(SoftReference::get)
            .filter(each -> each.ptx.equals(ptx))
            .orElseGet(() -> new Parsed(ptx, ModuleSyntax.parseLazily(name, ptx)));
    parsed.put(name, new SoftReference<>(known));
    Code code = device.load(known.ptx, known.syntax);
    code.keepUndefined();
    return code;
  }

  @Override
  public DeviceBuffer place(String name, long address, long bytes) {
    Region region = memory.place(name, address, bytes);
    region.scratch = true;
    return new GlobalBuffer(memory, region);
  }

  @Override
  public void copy(DeviceBuffer from, long fromOffset, DeviceBuffer to, long toOffset, long bytes) {
    Region source = device.own(from).checked(fromOffset, bytes);
    device.own(to).checked(toOffset, bytes).copy(toOffset, source, fromOffset, bytes);
  }

  @Override
  public Optional<Finding> firstUndefined(DeviceBuffer buffer, long offset, long bytes) {
    Region region = device.own(buffer).checked(offset, bytes);
    for (long at = offset; at < offset + bytes; at += SCAN_BYTES) {
      int first =
          region.unwritten(at, (int) Math.min(SCAN_BYTES, offset + bytes - at)).nextSetBit(0);
      if (first >= 0) {
        var place = new Finding.Memory(region.name, at + first);
        Origin origin = region.page(at + first).origin(region.placeOf(at + first));
        String source = origin == null ? "nothing wrote" : "holds a value from " + origin.what();
        String message = Reporter.describe(place) + ", which " + source;
        Finding.Kind kind = origin == null ? Finding.Kind.UNDEFINED_VALUE : origin.kind();
        return Optional.of(new Finding(kind, message, Optional.of(place), List.of()));
      }
    }
    return Optional.empty();
  }

  @Override
  public Traits traits(Kernel kernel) {
    Code.Entry entry = device.entryOf(kernel);
    Symbol.Function function = entry.program.entry();
    List<Long> bound =
        function.maxThreads.isEmpty() ? function.requiredThreads : function.maxThreads;
    ModuleSyntax module = entry.module.syntax;
    return new Traits(
        bound.isEmpty() ? 0 : Program.dimensions(bound).count(),
        Optional.of(function.clusterSize).filter(size -> !size.isEmpty()).map(Program::dimensions),
        bytesOf(module.scope(), Space.CONST),
        (int) bytesOf(function.scope, Space.LOCAL),
        module.target(),
        entry.program.parameterOffsets());
  }

  private static long bytesOf(Scope scope, Space space) {
    return scope.symbols().stream()
        .mapToLong(
            each ->
                each instanceof Symbol.Variable variable && variable.space == space
                    ? variable.bytes
                    : 0)
        .sum();
  }

  @Override
  public OptionalInt registers(Kernel kernel) {
    return device.assemble(device.entryOf(kernel)).join()
            instanceof Ptxas.Answer.Accepted(int count)
        ? OptionalInt.of(count)
        : OptionalInt.empty();
  }

  @Override
  public RunReport run(
      Kernel kernel, Launch launch, RunOptions options, boolean cooperative, List<Loan> loans) {
    Code.Entry entry = device.entryOf(kernel);
    var touched = new ArrayList<Touched>();
    entry.module.mirrors.forEach(
        (constant, mirror) -> {
          if (entry.variables.contains(constant)) {
            constant.copy(0, mirror.region(), 0, constant.bytes);
            touched.add(new Touched(Touched.Way.READ, mirror.address(), constant.bytes, null));
          }
        });
    var lent = new LinkedHashMap<Region, Loan>();
    for (Loan loan : loans) {
      lent.put(memory.borrow(loan), loan);
    }
    Region workspace = cooperative ? memory.allocate("the grid's barrier", WORKSPACE_BYTES) : null;
    if (workspace != null) {
      workspace.fill((byte) 0);
      memory.gridWorkspace = workspace.address;
    }
    boolean mattered = memory.ahead.matter;
    memory.ahead.matter = true;
    try {
      Footprint before = memory.ahead.newest();
      RunReport report = device.run(entry, assembled(entry, launch), launch, options);
      Footprint footprint = memory.ahead.newest();
      if (footprint != null && footprint != before) {
        touched.addAll(footprint.spans(entry.program.info().instructions()));
      }
      touched.sort(Comparator.comparingLong(Touched::address));
      touched.forEach(span -> giveBack(span, lent));
      return report.withTouched(touched);
    } finally {
      lent.keySet().forEach(memory::free);
      Optional.ofNullable(workspace).ifPresent(memory::free);
      memory.gridWorkspace = 0;
      memory.ahead.matter = mattered;
    }
  }

  /** A compiler's PTX is valid, so the assembler is asked only where registers may set a limit. */
  private CompletableFuture<Ptxas.Answer> assembled(Code.Entry entry, Launch launch) {
    boolean large = launch.block().count() > SMALL_BLOCK && traits(entry).mostThreads() == 0;
    boolean mayWait = launch.grid().count() > device.limits().multiprocessors() && entry.mayPoll();
    return large || mayWait
        ? device.assemble(entry)
        : CompletableFuture.completedFuture(new Ptxas.Answer.Unknown("no ptxas was asked"));
  }

  private void giveBack(Touched span, Map<Region, Loan> lent) {
    Region region = span.way() == Touched.Way.READ ? null : memory.nearest(span.address());
    Loan loan = lent.get(region);
    if (region != null && loan != null) {
      for (long done = 0; done < span.bytes(); done += SCAN_BYTES) {
        MemorySegment part =
            MemorySegment.ofArray(new byte[(int) Math.min(SCAN_BYTES, span.bytes() - done)]);
        region.read(span.address() + done - region.address, part);
        loan.memory().write(span.address() + done, part);
      }
    }
  }
}
