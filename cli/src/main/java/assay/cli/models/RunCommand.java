package assay.cli.models;

import assay.cli.options.BackendChoice;
import assay.cli.options.Subcommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.files.Entry;
import assay.files.Example;
import assay.files.Model;
import assay.files.io.OutputFile;
import assay.files.search.TensorFile;
import assay.reference.Backend;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.Arrays;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Computes one output. */
@Command(
    name = "run",
    header = "Compute a case's output and write it to a file.",
    footer = {
      "  assay run case.safetensors --out y.safetensors",
      "  assay run model.onnx --product q_proj --x x.npy --out y.npy --backend cuda"
    })
public final class RunCommand extends Subcommand {
  @Mixin CaseChoice choice = new CaseChoice();

  @Option(
      names = "--out",
      paramLabel = "FILE",
      required = true,
      description = "Gets tensor y, in the activation type. An .npy file holds bf16 as f32.")
  Path out = Path.of("");

  @Mixin BackendChoice backends = new BackendChoice();

  @Override
  public int run(Terminal terminal) {
    try (Model model = Model.open(choice.path)) {
      Entry entry = choice.pick(model);
      OutputFile.checkWritable(out);
      Json result = new Json().put("name", entry.name()).put("out", out);
      Tensor y =
          entry instanceof Entry.Conversion conversion
              ? conversion.compute().get().values().iterator().next()
              : multiply((Entry.Matmul) entry, result);
      TensorFile.write(out, "y", y);
      if (json) {
        terminal.print(
            result
                .put("dtype", y.dtype())
                .put("shape", Arrays.stream(y.shape().toArray()).boxed().toList()));
      } else {
        terminal.print("wrote y, " + y + ", to " + out);
      }
    }
    return ExitCode.PASSED;
  }

  private Tensor multiply(Entry.Matmul matmul, Json result) {
    Example example = choice.single(matmul);
    Input input = example.input();
    try (Backend backend = backends.open();
        PreparedProduct prepared = backend.prepareOnce(matmul.product(), input.workload())) {
      result.put("backend", backend.name()).put("kernel", prepared.plan(input.workload()).kernel());
      return CaseChoice.turn(example, prepared.multiply(input));
    }
  }
}
