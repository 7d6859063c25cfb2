package assay.harness.spec;

import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Json;
import assay.ptx.ModuleSyntax;
import assay.ptx.reading.Literals;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.DeviceLimits;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A PTX file, or a CUDA source that is compiled when it is first needed. */
public final class Code {
  private static final int USUAL_CAPABILITY = 90;

  private final Path owner;
  private final Path path;
  private final boolean isSource;
  private final @Nullable String arch;
  private int capability = USUAL_CAPABILITY;
  private @Nullable String ptx;
  private @Nullable ModuleSyntax syntax;
  private boolean parsed;

  /** The code that an object of the file {@code owner} names. */
  Code(Path owner, Json json, @Nullable String arch) {
    this.owner = owner;
    this.arch = arch;
    isSource = json.find("source").isPresent();
    if (isSource == json.find("ptx").isPresent()) {
      throw json.failure("give either 'ptx' or 'source'" + (isSource ? ", not both" : ""));
    }
    path =
        json.require("ptx", "source")
            .as(name -> owner.resolveSibling(Folders.path(name.strip().replace('\\', '/'))));
    if (path.toString().endsWith(isSource ? ".ptx" : ".cu")) {
      throw json.failure(
          isSource ? "a .ptx file goes under 'ptx'" : "a .cu file goes under 'source'");
    }
  }

  static boolean isNamedIn(Json json) {
    return json.find("ptx").isPresent() || json.find("source").isPresent();
  }

  /** Has a source without an {@code arch} compiled for an older device. Call it before any use. */
  public synchronized void suit(DeviceLimits device) {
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
    return shown + (isSource ? ".ptx" : "");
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

  public synchronized String ptx() {
    if (ptx == null) {
      if (!Files.isRegularFile(path)) {
        throw Failures.bad(owner, (isSource ? "source" : "ptx") + ": there is no file " + path);
      }
      ptx =
          isSource
              ? Nvcc.compile(path, Objects.requireNonNullElse(arch, "sm_" + capability))
              : Failures.at(path, () -> PtxText.read(path));
    }
    return ptx;
  }
}
