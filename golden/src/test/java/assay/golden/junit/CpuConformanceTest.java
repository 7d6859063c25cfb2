package assay.golden.junit;

import assay.files.Computes;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.Fuzzer;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.CpuBackend;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("sweep")
class CpuConformanceTest extends BackendConformance {
  @Override
  protected Backend open(BackendOptions options) {
    return new CpuBackend(options);
  }

  @Override
  protected int casesPerFormat() {
    return 40;
  }

  @Test
  void int8ActivationsKeepTheirContract() {
    var options = BackendOptions.defaults().with(CpuBackend.ACTIVATIONS, "int8");
    try (Fuzzer fuzzer = Fuzzer.ofBackend(_ -> new CpuBackend(options))) {
      List<Computes> nibbles =
          fuzzer.claim().computes().stream().filter(each -> each.format().bits() <= 4).toList();
      MatmulAssertions.assertPassed(
          fuzzer.run(fuzzer.claim().withComputes(nibbles), FuzzOptions.ofCases(150), _ -> {}));
    }
  }
}
