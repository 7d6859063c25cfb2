package assay.cuda.internal.run;

import assay.reference.device.Kernel;
import assay.reference.device.Launch;

/** Where launches go, in order: a stream of a GPU, or any other device. */
public interface Queue {
  /** Starts a kernel once the earlier ones have ended. */
  void launch(Kernel kernel, Launch launch);

  /** Starts a kernel that calls {@code awaitEarlierKernels}, and so may begin sooner. */
  default void launchEarly(Kernel kernel, Launch launch) {
    launch(kernel, launch);
  }
}
