package assay.runtime.internal.link;

import assay.reference.CannotCheckException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Objects;
import java.util.zip.CRC32;

/** The built libraries and the warden: those that the bundle carries, or else a cached build. */
public final class StandIns {
  static final List<String> LIBRARIES =
      List.of(
          "libcuda.so.1",
          "libcudart.so.13",
          "libcudart.so.12",
          "libcublas.so.13",
          "libcublas.so.12");
  static final String WARDEN = "warden";

  private static final List<String> SOURCES =
      List.of(
          "build",
          "export.s",
          "address.h",
          "channel.h",
          "channel.c",
          "guards.c",
          "trace.c",
          "warden.c",
          "caller.c",
          "cuda.names",
          "cudart.names",
          "cublas.names");

  private StandIns() {}

  /** The program that calls a library's functions. It is built in {@code temporary} if need be. */
  public static Path caller(Path temporary) throws IOException {
    return find(temporary).resolve("caller");
  }

  /** Their folder. Where there is no cache to write to, they are built in {@code temporary}. */
  static Path find(Path temporary) throws IOException {
    if (!System.getProperty("os.name", "").equals("Linux")
        || !List.of("amd64", "x86_64").contains(System.getProperty("os.arch", ""))) {
      throw new CannotCheckException("programs run on the simulator only under Linux on x86-64");
    }
    Path carried = besideJar();
    if (Files.isExecutable(carried.resolve(WARDEN))) {
      return carried;
    }
    Path cache = cache();
    Path built = cache.resolve("stand-ins-" + fingerprint());
    if (Files.isExecutable(built.resolve(WARDEN))) {
      return built;
    }
    Path fresh;
    try {
      fresh = Files.createTempDirectory(Files.createDirectories(cache), "building");
    } catch (IOException _) {
      return build(Files.createDirectory(temporary.resolve("built")));
    }
    try {
      Files.move(build(fresh), built, StandardCopyOption.ATOMIC_MOVE);
    } catch (FileSystemException e) {
      // Another run may have built them meanwhile.
      if (!Files.isExecutable(built.resolve(WARDEN))) {
        throw e;
      }
    } finally {
      Server.delete(fresh);
    }
    return built;
  }

  private static Path build(Path folder) throws IOException {
    for (String source : SOURCES) {
      Files.write(folder.resolve(source), source(source));
    }
    Process process =
        new ProcessBuilder("/bin/sh", folder.resolve("build").toString(), folder.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new CannotCheckException(
          "the stand-ins for CUDA's libraries are built on first use, which needs a C compiler"
              + " (package 'gcc'; CC names another): "
              + output.strip());
    }
    return folder;
  }

  private static Path besideJar() {
    try {
      return Path.of(StandIns.class.getProtectionDomain().getCodeSource().getLocation().toURI())
          .resolveSibling("stand-ins");
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Path cache() {
    String chosen = Objects.requireNonNullElse(System.getenv("XDG_CACHE_HOME"), "");
    return chosen.startsWith("/")
        ? Path.of(chosen, "assay")
        : Path.of("/", System.getProperty("user.home"), ".cache", "assay");
  }

  private static String fingerprint() throws IOException {
    var checksum = new CRC32();
    for (String source : SOURCES) {
      checksum.update(source(source));
    }
    return Long.toHexString(checksum.getValue());
  }

  private static byte[] source(String name) throws IOException {
    try (InputStream in = Objects.requireNonNull(StandIns.class.getResourceAsStream(name))) {
      return in.readAllBytes();
    }
  }
}
