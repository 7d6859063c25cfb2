package assay.cli;

import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A worker for nbits that refuses M = 2 and, if asked, gets blocks of 64 and 128 wrong or answers
 * only once, or multiplies on a GPU.
 */
public final class SampleWorker {
  private SampleWorker() {}

  static String command(String mode) {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    return "'%s' -XX:TieredStopAtLevel=1 -cp '%s' %s %s"
        .formatted(java, System.getProperty("java.class.path"), SampleWorker.class.getName(), mode);
  }

  public static void main(String[] args) throws IOException {
    System.out.println("a library's banner");
    System.out.println(
        """
        {"protocol": 1, "computes": {"format": "nbits", "dtype": "f16", "group": [32, 64, 128]}, "limits": {"K": 300, "N": 9}}""");
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    boolean answered = false;
    Backend backend =
        args[0].equals("cuda")
            ? Backends.open("cuda", BackendOptions.defaults())
            : CpuBackend.scalar(BackendOptions.defaults());
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      JsonNode call = JsonMapper.shared().readTree(line);
      if (answered && args[0].equals("once")) {
        System.out.println("{\"status\": \"unsupported\", \"reason\": \"tired\"}");
      } else if (call.get("M").asInt() == 2) {
        System.out.println("{\"status\": \"unsupported\", \"reason\": \"two rows\"}");
      } else {
        answer(call, args[0].equals("faulty"), backend);
        answered = true;
        System.out.println("{\"status\": \"ok\"}");
      }
    }
  }

  private static void answer(JsonNode call, boolean faulty, Backend backend) {
    try (Safetensors file = Safetensors.open(Path.of(call.get("case").asString()))) {
      var format =
          new NBitsFormat(
              call.get("bits").asInt(), call.get("group").asInt(), NBitsFormat.ZeroPoints.NONE);
      var weights =
          new NBitsWeights(
              format,
              call.get("N").asInt(),
              call.get("K").asInt(),
              file.tensor("weight"),
              file.tensor("scales"),
              null,
              null);
      Product product =
          Product.of(weights, FloatType.F16)
              .withAlpha(faulty && format.group() > 32 ? 128f / format.group() - 2.5f : 1);
      Tensor y = backend.prepare(product).multiply(file.tensor("x"));
      TensorFile.write(Path.of(call.get("answer").asString()), "y", y);
    }
  }
}
