package example;

import assay.golden.junit.BackendConformance;
import assay.reference.Backend;
import assay.reference.BackendOptions;

/** Inherits every test. The formats that the backend refuses are skipped. */
class MyBackendTest extends BackendConformance {
  @Override
  protected Backend open(BackendOptions options) {
    return new MyBackend();
  }

  @Override
  protected int casesPerFormat() {
    return 25;
  }
}
