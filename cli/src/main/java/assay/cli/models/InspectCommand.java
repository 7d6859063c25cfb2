package assay.cli.models;

import assay.cli.options.ProductChoice;
import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.cli.output.Text;
import assay.cuda.Dispatch;
import assay.files.Entry;
import assay.reference.CannotCheckException;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Lists products and their plans. */
@Command(
    name = "inspect",
    header = "List a model's products, and the GPU kernel that each gets and why.",
    description = {"Needs no GPU: plans are made for an H100.", ""},
    footer = {"  assay inspect model.onnx", "  assay inspect Qwen3-4B-4bit/ --m 8 --json"})
public final class InspectCommand extends Subcommand {
  @Parameters(paramLabel = "PATH", description = "A model or a case, as for verify.")
  Path path = Path.of("");

  @Option(names = "--m", paramLabel = "M", description = "Rows of x (default: 1).")
  int rows = 1;

  @Mixin ProductChoice reading = new ProductChoice();

  private final List<Json> products = new ArrayList<>();
  private final List<Json> skipped = new ArrayList<>();
  private final List<Json> unsupported = new ArrayList<>();
  private final List<List<String>> table = new ArrayList<>();

  @Override
  public int run(Terminal terminal) {
    positive("--m", List.of(rows));
    try (var sources = new Sources(List.of(path))) {
      for (Sources.Source source : sources.all()) {
        if (sources.all().size() > 1) {
          table.add(List.of(source.name()));
        }
        source.entries().forEach(entry -> add(entry, source));
      }
    }
    if (json) {
      terminal.print(
          new Json()
              .put("M", rows)
              .put("products", products)
              .put("skipped", skipped)
              .put("unsupported", unsupported));
    } else {
      printTable(terminal);
    }
    return ExitCode.PASSED;
  }

  private void add(Entry entry, Sources.Source source) {
    Json json = new Json().put("source", source.name()).put("name", entry.name());
    switch (entry) {
      case Entry.Matmul matmul -> addProduct(matmul, source.isCase(), json);
      case Entry.Conversion conversion ->
          addOther(skipped, entry, json, "skipped", conversion.op() + " alone, with no product");
      case Entry.Unsupported other ->
          addOther(unsupported, entry, json, "not supported", other.reason());
      case Entry.Skipped other -> {
        Optional.ofNullable(other.signature()).ifPresent(json::putSignature);
        addOther(skipped, entry, json, "skipped", other.reason());
      }
    }
  }

  private void addProduct(Entry.Matmul matmul, boolean isCase, Json json) {
    Product product = reading.apply(matmul.product());
    Signature signature = product.signature();
    // A stack of matrices in a model is a layer of experts.
    var workload = new Workload(rows, 1, !isCase && signature.matrices() > 1);
    if (!matmul.examples().isEmpty()) {
      Workload stored = matmul.examples().getFirst().input().workload();
      workload = new Workload(rows, stored.pairs(), stored.gathered());
    }
    String kernel;
    String reason;
    try {
      Plan plan = Dispatch.plan(product, workload, DeviceLimits.H100);
      kernel = plan.kernel();
      reason = plan.reason();
    } catch (CannotCheckException e) {
      kernel = "none";
      reason = String.valueOf(e.getMessage());
    }
    products.add(json.putSignature(signature).put("kernel", kernel).put("reason", reason));
    table.add(
        List.of(
            matmul.name(), Text.shape(signature), Text.format(signature), kernel + ": " + reason));
  }

  private void addOther(List<Json> list, Entry entry, Json json, String label, String reason) {
    list.add(json.put("reason", reason));
    table.add(List.of(entry.name(), label + ": " + reason));
  }

  private void printTable(Terminal terminal) {
    int[] widths =
        IntStream.range(0, 3)
            .map(
                i ->
                    Text.width(
                        table.stream().filter(row -> row.size() > i + 1).map(row -> row.get(i))))
            .toArray();
    for (List<String> row : table) {
      var line = new StringBuilder();
      for (int i = 0; i < row.size() - 1; i++) {
        line.append(Text.pad(row.get(i), widths[i])).append("  ");
      }
      terminal.print(line + row.getLast());
    }
    terminal.print(
        "%s at M=%s, %s skipped, %s not supported"
            .formatted(
                Text.count(products.size(), "product"), rows, skipped.size(), unsupported.size()));
  }
}
