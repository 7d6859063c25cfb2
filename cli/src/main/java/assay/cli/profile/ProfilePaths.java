package assay.cli.profile;

import assay.cli.output.Text;
import assay.cli.report.Curves;
import assay.cli.report.Page;
import assay.cli.report.ProfilePage;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.CannotCheckException;
import assay.reference.Product;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Collects a profile's times for its page, and adds those of the paths that dispatch passed over.
 */
final class ProfilePaths {
  private final boolean wanted;
  private final Backend backend;
  private final BackendOptions options;
  private final List<Curves> products = new ArrayList<>();
  private final List<String> remarks = new ArrayList<>();
  private boolean estimated;
  private boolean checked = true;

  /** It does nothing unless it is {@code wanted}. The backend stays the caller's. */
  ProfilePaths(boolean wanted, Backend backend, BackendOptions options) {
    this.wanted = wanted;
    this.backend = backend;
    this.options = options;
  }

  /** {@code tuned} is empty outside a sweep. */
  void add(Product product, List<ProfileResult> picked, List<ProfileResult> tuned) {
    if (!wanted) {
      return;
    }
    var curves =
        new Curves(Text.shape(product.signature()) + ", " + Text.format(product.signature()));
    for (ProfileResult result : picked) {
      curves.picked(result.kernel(), result.rows(), result.microseconds());
      result.readFloor().ifPresent(time -> curves.floor(result.rows(), time));
      result.cublas().ifPresent(time -> curves.cublas(result.rows(), time));
      estimated |= result.estimated();
      checked &= result.checked();
    }
    tuned.forEach(each -> curves.pickedWhenTuned(each.kernel(), each.rows(), each.microseconds()));
    List<Integer> rows = picked.stream().map(ProfileResult::rows).distinct().toList();
    for (Map<String, String> forcing : backend.forcingSettings()) {
      try {
        // No dispatch picks the slower kernels that stand in for cuBLAS or for the fast path.
        if (!forcing.containsKey("cublas") && !forcing.containsKey("fast-path")) {
          timeForced(forcing, product, rows, curves);
        }
      } catch (CannotCheckException e) {
        remarks.add("A path is left out: " + e.getMessage());
      }
    }
    products.add(curves);
  }

  /** Each path's microseconds at one M, for the product that was added last. */
  Map<String, Double> latest(int rows) {
    return products.getLast().timesAt(rows);
  }

  Page page(String command) {
    String device = backend.name() + " (" + backend.description() + ")";
    return new ProfilePage(command, device, checked, estimated, products, remarks).page();
  }

  private void timeForced(
      Map<String, String> forcing, Product product, List<Integer> rows, Curves curves) {
    var settings = new HashMap<>(options.settings());
    settings.putAll(forcing);
    Backend forced = Backends.open(backend.name(), new BackendOptions(options.threads(), settings));
    try (var timer = new ProfileTimer(forced, options.threads())) {
      List<String> kernels = timer.kernels(product, rows);
      List<Integer> missing =
          rows.stream().filter(m -> !curves.has(kernels.get(rows.indexOf(m)), m)).toList();
      if (!missing.isEmpty()) {
        timer
            .measure(product, missing)
            .forEach(each -> curves.path(each.kernel(), each.rows(), each.microseconds()));
      }
    }
  }
}
