package assay.cuda.internal.driver;

import static assay.cuda.internal.driver.Status.check;

import jcuda.driver.CUgraph;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;

/** A stream that neither waits for the default stream nor holds it up. */
public final class GpuStream extends Resource {
  private static final String CAPTURE = "capture a graph";

  final CUstream stream = new CUstream();

  GpuStream(Gpu gpu) {
    super(gpu, "the stream");
    check(
        JCudaDriver.cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING), "make a stream");
  }

  public long handle() {
    requireOpen();
    return Libcuda.handle(stream);
  }

  /** The relaxed mode lets a first call load its module and allocate its scratch memory. */
  public GpuGraph capture(Runnable calls) {
    try (var _ = enter()) {
      check(
          JCudaDriver.cuStreamBeginCapture(
              stream, CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED),
          CAPTURE);
    }
    var graph = new CUgraph();
    int status = CUresult.CUDA_ERROR_UNKNOWN;
    try {
      try {
        calls.run();
      } finally {
        try (var _ = enter()) {
          status = JCudaDriver.cuStreamEndCapture(stream, graph);
        }
      }
      check(status, CAPTURE);
      return gpu.create(() -> new GpuGraph(this, graph));
    } finally {
      if (status == CUresult.CUDA_SUCCESS) {
        try (var _ = gpu.enter()) {
          JCudaDriver.cuGraphDestroy(graph);
        }
      }
    }
  }

  @Override
  void free() {
    JCudaDriver.cuStreamDestroy(stream);
  }
}
