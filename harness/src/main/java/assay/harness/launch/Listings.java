package assay.harness.launch;

import assay.harness.CodeMap;
import assay.harness.Coverage;
import assay.harness.KernelCode;
import assay.ptx.reading.Sharing;
import assay.reference.device.CodeLine;
import assay.reference.device.KernelInfo;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Supplier;

/** The kernels of a target, as far as they are known. Its runners share this, and add to it. */
public final class Listings implements CodeMap {
  private final Supplier<List<KernelCode>> modules;
  private final Map<List<Object>, Listing> listings = new LinkedHashMap<>();
  private final Set<String> unchecked = new ConcurrentSkipListSet<>();
  private int paths;

  public Listings(Supplier<List<KernelCode>> modules) {
    this.modules = modules;
  }

  /** A kernel that is met again, in any process, keeps its paths. */
  public synchronized Listing of(String name, List<KernelInfo.Instruction> instructions) {
    List<String> opcodes = instructions.stream().map(KernelInfo.Instruction::opcode).toList();
    return listings.computeIfAbsent(
        List.of(name, opcodes),
        _ -> {
          var listing =
              new Listing(
                  name, instructions, paths, opcodes.stream().anyMatch(Sharing::linksBlocks));
          paths = listing.path(instructions.size());
          return listing;
        });
  }

  /** Notes what could not be checked, whatever the shape. */
  public void noteUnchecked(String what) {
    unchecked.add(what);
  }

  @Override
  public synchronized List<String> entries() {
    return listings.values().stream().map(Listing::name).distinct().toList();
  }

  @Override
  public List<String> unchecked() {
    return List.copyOf(unchecked);
  }

  @Override
  public List<KernelCode> modules() {
    return modules.get();
  }

  @Override
  public synchronized Coverage coverage(BitSet paths) {
    var reachedLines = new ArrayList<CodeLine>();
    var missedLines = new ArrayList<CodeLine>();
    var missed = new ArrayList<String>();
    for (Listing listing : listings.values()) {
      BitSet idle = listing.neverExecuted(paths);
      for (int i = 0; i < listing.instructions().size(); i++) {
        (idle.get(i) ? missedLines : reachedLines).add(listing.instructions().get(i).line());
      }
      for (int from = idle.nextSetBit(0);
          from >= 0;
          from = idle.nextSetBit(idle.nextClearBit(from))) {
        int count = idle.nextClearBit(from) - from;
        missed.add(
            listing.instructions().get(from).line()
                + (count == 1 ? "" : " and the next " + (count - 1)));
      }
    }
    int reached = reachedLines.size();
    return new Coverage(
        "instructions", reached, reached + missedLines.size(), missed, reachedLines, missedLines);
  }
}
