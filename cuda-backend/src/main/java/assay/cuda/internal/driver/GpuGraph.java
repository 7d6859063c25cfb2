package assay.cuda.internal.driver;

import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.JCudaDriver;

/** Captured work, ready to run again in the stream that it came from. */
public final class GpuGraph extends Resource {
  private final GpuStream stream;
  private final CUgraphExec executable = new CUgraphExec();

  GpuGraph(GpuStream stream, CUgraph graph) {
    super(stream.gpu, "the graph");
    this.stream = stream;
    Status.check(JCudaDriver.cuGraphInstantiate(executable, graph, 0), "instantiate a graph");
  }

  public void launch() {
    stream.requireOpen();
    try (var _ = enter()) {
      Status.check(JCudaDriver.cuGraphLaunch(executable, stream.stream), "launch a graph");
    }
  }

  @Override
  void free() {
    JCudaDriver.cuGraphExecDestroy(executable);
  }
}
