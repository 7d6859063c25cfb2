package assay.cuda.internal.driver;

import jcuda.driver.CUcontext;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** A context on top of the thread's stack. Closing gives the thread back the one that it had. */
final class CurrentContext implements AutoCloseable {
  private final int status;

  CurrentContext(CUcontext context) {
    status = JCudaDriver.cuCtxPushCurrent(context);
  }

  CurrentContext checked(String action) {
    Status.check(status, action);
    return this;
  }

  @Override
  public void close() {
    if (status == CUresult.CUDA_SUCCESS) {
      JCudaDriver.cuCtxPopCurrent(new CUcontext());
    }
  }
}
