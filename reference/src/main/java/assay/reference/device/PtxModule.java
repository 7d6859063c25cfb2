package assay.reference.device;

/** PTX that a {@link Device} has loaded. */
public interface PtxModule extends AutoCloseable {
  /**
   * Finds an entry by its name.
   *
   * @throws assay.reference.BadInputException if the module has none of that name
   */
  Kernel kernel(String entry);

  @Override
  void close();
}
