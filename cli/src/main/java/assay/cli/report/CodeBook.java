package assay.cli.report;

import static assay.cli.report.Html.Tag.P;
import static assay.cli.report.Html.all;
import static assay.cli.report.Html.text;

import assay.harness.KernelCode;
import assay.reference.device.CodeLine;
import assay.reference.device.Finding;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The text behind a kernel's lines of code: its PTX, and its sources where they can be read. */
public final class CodeBook {
  /** For a target that has no PTX to show. */
  public static final CodeBook EMPTY = new CodeBook(Path.of(""), List.of());

  private static final int MAX_SOURCES = 32;

  private final Path kernelJson;
  private final Map<String, KernelCode> code = new HashMap<>();
  private final Map<String, Document> modules = new HashMap<>();
  private final Map<List<String>, Optional<Document>> sources = new HashMap<>();

  /** {@code kernel} is a kernel.json, or the folder that holds it. */
  public CodeBook(Path kernel, List<KernelCode> all) {
    kernelJson = Files.isDirectory(kernel) ? kernel.resolve("kernel.json") : kernel;
    for (KernelCode each : all) {
      String name = each.module();
      String title = (name.endsWith(".ptx") ? "" : "PTX of ") + shortName(name);
      code.put(name, each);
      modules.put(name, new Document(title, false, each.ptx().lines().toList()));
    }
  }

  Optional<Document> ptx(CodeLine line) {
    return Optional.ofNullable(modules.get(line.module()));
  }

  /** Nothing without a {@code .loc}, or if the file cannot be read or has no such line. */
  Optional<Document> source(CodeLine line) {
    KernelCode owner = code.get(line.module());
    List<String> key = List.of(line.module(), line.sourceFile());
    if (owner == null || line.sourceLine() <= 0) {
      return Optional.empty();
    }
    if (!sources.containsKey(key)) {
      boolean room = sources.values().stream().filter(Optional::isPresent).count() < MAX_SOURCES;
      String name = shortName(line.sourceFile());
      sources.put(
          key,
          room
              ? SourceFiles.read(line.sourceFile(), kernelJson, owner.file())
                  .map(lines -> new Document(name, true, lines))
              : Optional.empty());
    }
    return sources
        .getOrDefault(key, Optional.empty())
        .filter(file -> line.sourceLine() <= file.lines().size());
  }

  /** A source's path from the kernel.json's folder, if it is in there. */
  String shortName(String sourceFile) {
    String folder = kernelJson.toAbsolutePath().resolveSibling("").normalize() + "/";
    return sourceFile.startsWith(folder) ? sourceFile.substring(folder.length()) : sourceFile;
  }

  /** The code around each site of a fault: the source if there is one, and the PTX. */
  Html excerpts(List<Finding.Site> sites) {
    var marks = new Marks(this);
    sites.forEach(marks::fault);
    return all(marks.listings().map(Listing::excerpt));
  }

  /** Says why these lines, or some of them, are not shown as source. */
  Html sourceNote(List<CodeLine> lines) {
    if (!lines.isEmpty() && lines.stream().allMatch(line -> line.sourceLine() == 0)) {
      return Parts.note(
          "The PTX has no .loc lines. Compile it with -lineinfo to see the source here.");
    }
    List<String> missing =
        lines.stream()
            .filter(line -> line.sourceLine() > 0 && source(line).isEmpty())
            .map(line -> shortName(line.sourceFile()))
            .distinct()
            .toList();
    return missing.isEmpty()
        ? Html.NOTHING
        : P.of(
                text("Source not shown: "),
                Parts.name(String.join(", ", missing)),
                text(
                    ". A source must be the kernel's own, or lie in the folder of its kernel.json, and match the PTX."))
            .as("note");
  }
}
