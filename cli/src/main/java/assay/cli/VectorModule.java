package assay.cli;

/**
 * Adds the Vector API to a running JVM. The usual flag does the same, but makes the JVM print a
 * warning that cannot be turned off, and slows its start.
 */
final class VectorModule {
  private static final String NAME = "jdk.incubator.vector";

  private VectorModule() {}

  static void load() {
    if (ModuleLayer.boot().findModule(NAME).isPresent()) {
      return;
    }
    try {
      Class.forName("jdk.internal.module.Modules")
          .getMethod("loadModule", String.class)
          .invoke(null, NAME);
    } catch (ReflectiveOperationException _) {
      // The CPU backend then says that it runs scalar code, and which flag cures that.
    }
  }
}
