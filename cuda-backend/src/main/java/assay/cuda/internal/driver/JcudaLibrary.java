package assay.cuda.internal.driver;

import assay.reference.CannotCheckException;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import jcuda.driver.JCudaDriver;

/**
 * Loads JCuda's native library. JCuda unpacks it under a fixed name in {@code java.io.tmpdir}, and
 * loads whatever has that name already: another user's file, or half of one that another JVM is
 * still writing. So it is shown a folder of its own while it loads.
 */
final class JcudaLibrary {
  private static final String TEMPORARY = "java.io.tmpdir";

  private static boolean loaded;

  private JcudaLibrary() {}

  static synchronized void load() {
    if (loaded) {
      return;
    }
    String shared = System.getProperty(TEMPORARY);
    try {
      Path own = Files.createTempDirectory(Path.of(shared), "assay-jcuda");
      System.setProperty(TEMPORARY, own.toString());
      try {
        MethodHandles.lookup().ensureInitialized(JCudaDriver.class);
      } finally {
        System.setProperty(TEMPORARY, shared);
        remove(own);
      }
      loaded = true;
    } catch (IOException | IllegalAccessException | LinkageError e) {
      throw new CannotCheckException(
          "cannot use a GPU: JCuda's native library does not load from "
              + shared
              + ", which must be writable and allow programs to run",
          e);
    }
  }

  /** A loaded library needs no file. Whatever another thread put there meanwhile stays. */
  private static void remove(Path folder) throws IOException {
    try (var libraries = Files.newDirectoryStream(folder, "libJCuda*")) {
      libraries.forEach(library -> library.toFile().delete());
    }
    folder.toFile().delete();
  }
}
