package assay.cli;

import assay.cuda.CudaBackend;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.reference.device.Device;
import assay.simulator.Simulator;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.concurrent.atomic.AtomicInteger;

/** The CUDA backend on a device where every launch takes 10 microseconds. */
public final class TickingProvider implements BackendProvider {
  @Override
  public String name() {
    return "ticking";
  }

  @Override
  public Backend open(BackendOptions options) {
    var simulator = new Simulator(1);
    var launches = new AtomicInteger();
    InvocationHandler clock =
        (_, method, arguments) -> {
          if (method.getName().equals("time")) {
            launches.set(0);
            ((Runnable) arguments[0]).run();
            return 10.0 * launches.get();
          }
          launches.addAndGet(method.getName().equals("launch") ? 1 : 0);
          return method.invoke(simulator, arguments);
        };
    Object device =
        Proxy.newProxyInstance(Device.class.getClassLoader(), new Class<?>[] {Device.class}, clock);
    return new CudaBackend(name(), (Device) device, options);
  }
}
