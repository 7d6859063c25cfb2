package assay.reference.device;

/** An entry of a {@link PtxModule}, valid on its own device while the module is open. */
public interface Kernel {
  String name();
}
