package assay.golden.junit;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.CpuBackend;

class CpuConformanceTest extends BackendConformance {
  @Override
  protected Backend open(BackendOptions options) {
    return new CpuBackend(options);
  }

  @Override
  protected int casesPerFormat() {
    return 40;
  }
}
