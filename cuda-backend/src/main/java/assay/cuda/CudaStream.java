package assay.cuda;

import assay.cuda.internal.driver.Gpu;
import assay.cuda.internal.driver.GpuGraph;
import assay.cuda.internal.driver.GpuStream;

/** A CUDA stream, for callers of {@link CudaProduct#enqueue} who have none of their own. */
public final class CudaStream implements AutoCloseable {
  private final Gpu gpu;
  private final GpuStream stream;

  CudaStream(Gpu gpu) {
    this.gpu = gpu;
    stream = gpu.newStream();
  }

  /** The {@code CUstream}. */
  public long handle() {
    return stream.handle();
  }

  /** Waits for everything in this stream, and throws if a kernel faulted. */
  public void synchronize() {
    gpu.synchronize(handle());
  }

  /** Records, without running it, what {@code calls} enqueues in this stream. */
  public Graph capture(Runnable calls) {
    return new Graph(stream.capture(calls));
  }

  @Override
  public void close() {
    stream.close();
  }

  /** Recorded calls. Their products and buffers must stay open while it is in use. */
  public static final class Graph implements AutoCloseable {
    private final GpuGraph graph;

    private Graph(GpuGraph graph) {
      this.graph = graph;
    }

    /** Enqueues them again, in the stream that recorded them. */
    public void launch() {
      graph.launch();
    }

    @Override
    public void close() {
      graph.close();
    }
  }
}
