package assay.harness.spec;

import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Json;
import assay.ptx.ModuleSyntax;
import assay.ptx.reading.Literals;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.DeviceLimits;
import assay.reference.support.RunInputs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A PTX file, a shared library, or a CUDA source that is compiled when it is first needed. */
public final class Code {
  private static final int USUAL_CAPABILITY = 90;
  private static final List<String> KEYS = List.of("ptx", "source", "library");
  private static final Map<String, String> KEY_OF_EXTENSION =
      Map.of("ptx", "ptx", "cu", "source", "so", "library");

  private final Path owner;
  private final Path path;
  private final String key;
  private final @Nullable String arch;
  private final List<String> flags;
  private int capability = USUAL_CAPABILITY;
  private boolean simulated = true;
  private boolean called;
  private Nvcc.@Nullable Library built;
  private @Nullable String ptx;
  private @Nullable ModuleSyntax syntax;
  private boolean parsed;
  private @Nullable Path copy;

  /** The code that an object of the file {@code owner} names. */
  Code(Path owner, Json json, @Nullable String arch, List<String> flags) {
    this.owner = owner;
    this.arch = arch;
    this.flags = flags;
    List<String> given = KEYS.stream().filter(each -> json.find(each).isPresent()).toList();
    if (given.size() != 1) {
      boolean calls = json.find("call").isPresent() || given.contains("library");
      throw json.failure(
          (calls ? "give either 'source' or 'library'" : "give either 'ptx' or 'source'")
              + (given.isEmpty() ? "" : ", not both"));
    }
    key = given.getFirst();
    path =
        json.require(key)
            .as(name -> owner.resolveSibling(Folders.path(name.strip().replace('\\', '/'))));
    KEY_OF_EXTENSION.forEach(
        (extension, proper) -> {
          if (path.toString().endsWith("." + extension) && !proper.equals(key)) {
            throw json.failure("a .%s file goes under '%s'".formatted(extension, proper));
          }
        });
    if (!isSource() && json.find("flags").isPresent()) {
      throw json.failure("'flags' is for a 'source'");
    }
  }

  static boolean isNamedIn(Json json) {
    return KEYS.stream().anyMatch(each -> json.find(each).isPresent());
  }

  /** Notes that a step takes a kernel from it, or else a host function. */
  synchronized void serve(boolean kernel, Json step) {
    if (key.equals(kernel ? "library" : "ptx")) {
      throw step.failure(
          kernel ? "a 'library' needs a 'call'" : "a 'call' needs a 'source' or a 'library'");
    }
    called |= !kernel;
  }

  private boolean isSource() {
    return key.equals("source");
  }

  /** Has a source compiled for this device. Call it before any use. */
  public synchronized void suit(DeviceLimits device, boolean isSimulator) {
    simulated = isSimulator;
    capability = Math.min(USUAL_CAPABILITY, device.computeCapability());
  }

  public Path path() {
    return path;
  }

  /** A short name for the PTX that still tells apart files of one name in different folders. */
  public String name() {
    Path folder = Folders.parent(owner.toAbsolutePath()).normalize();
    Path file = path.toAbsolutePath().normalize();
    Path shown = file.startsWith(folder) ? folder.relativize(file) : path.normalize();
    return shown + (isSource() ? ".ptx" : "");
  }

  /**
   * Nothing if the parser refuses the text. A GPU may still run it, and any device says why not.
   */
  public synchronized Optional<ModuleSyntax> syntax() {
    if (!parsed) {
      String text = ptx();
      parsed = true;
      try {
        syntax = ModuleSyntax.parse(name(), text);
      } catch (BadInputException | CannotCheckException _) {
        syntax = null;
      }
    }
    return Optional.ofNullable(syntax);
  }

  public Literals literals() {
    return syntax().map(Literals::of).orElse(Literals.NONE);
  }

  /** Empty for a library, whose PTX only shows when it is launched. */
  public synchronized String ptx() {
    if (ptx == null) {
      requireFile();
      ptx =
          switch (key) {
            case "library" -> "";
            case "source" -> called ? built().ptx() : compiler().toPtx();
            default -> Failures.at(path, () -> PtxText.read(path));
          };
    }
    return ptx;
  }

  /** A clean copy of {@link #ptx} under its own name, which lasts as long as this process. */
  public synchronized Path ptxFile() {
    if (copy == null) {
      try {
        Path folder = Files.createTempDirectory("assay-ptx").toAbsolutePath();
        Path file = folder.resolve(Folders.name(Path.of(name())));
        List.of(folder, file).forEach(each -> each.toFile().deleteOnExit());
        copy = Files.writeString(file, ptx());
      } catch (IOException e) {
        throw new CannotCheckException("cannot copy " + name() + ": " + e.getMessage(), e);
      }
    }
    return copy;
  }

  /** The shared library that has its host functions. */
  public synchronized Path library() {
    requireFile();
    RunInputs.addIfFile(path.toString());
    return isSource() ? built().file() : path.toAbsolutePath();
  }

  /** The numbers in a source with host functions, among which are the sizes that they test for. */
  public synchronized List<Long> hostNumbers() {
    return called && isSource() ? SourceNumbers.in(path) : List.of();
  }

  private Nvcc.Library built() {
    if (built == null) {
      built = compiler().toLibrary(simulated);
    }
    return built;
  }

  private Nvcc compiler() {
    return new Nvcc(
        path,
        Objects.requireNonNullElse(arch, "sm_" + capability),
        flags,
        Folders.parent(owner.toAbsolutePath()));
  }

  private void requireFile() {
    if (!Files.isRegularFile(path)) {
      throw Failures.bad(owner, key + ": there is no file " + path);
    }
  }
}
