package assay.cuda.internal.driver;

/** Something of the driver's that is freed once: when it is closed, or when its GPU is. */
abstract class Resource implements AutoCloseable {
  final Gpu gpu;
  private final String name;

  Resource(Gpu gpu, String name) {
    this.gpu = gpu;
    this.name = name;
  }

  public String name() {
    return name;
  }

  abstract void free();

  /** Refuses a stale handle, which would crash the driver, and makes the context current. */
  final CurrentContext enter() {
    requireOpen();
    return gpu.enter();
  }

  final void requireOpen() {
    if (!gpu.owns(this)) {
      throw new IllegalStateException(name + " is closed");
    }
  }

  @Override
  public void close() {
    gpu.release(this);
  }
}
