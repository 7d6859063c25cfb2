package assay.harness.kernel;

import assay.reference.device.CheckingDevice;
import assay.reference.device.DeviceBuffer;
import org.jspecify.annotations.Nullable;

/** Where a case's buffers lie. */
interface Store {
  /** Throws {@link assay.reference.CannotCheckException} if there is no room. */
  DeviceBuffer allocate(String name, long bytes, boolean scratch);

  default void free(DeviceBuffer buffer) {
    buffer.close();
  }

  /** Null where nothing but guard zones can show a stray access. */
  @Nullable CheckingDevice checker();
}
