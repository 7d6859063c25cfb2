package assay.simulator.differential;

import assay.reference.device.Dim3;
import assay.simulator.differential.Job.Answer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** A job for each launch comment in the committed PTX. {@code compile.py} has the notation. */
final class KernelJobs {
  private static final String LAUNCH = "// launch ";

  static final List<Job> ALL = build();

  private KernelJobs() {}

  private static List<Job> build() {
    try (Stream<Path> files = Files.list(Suite.resources().resolve("kernels"))) {
      List<Job> jobs = new ArrayList<>();
      for (Path file : files.sorted().toList()) {
        String ptx = read(file);
        String module = file.getFileName().toString().replaceFirst("\\.ptx.*", "");
        ptx.lines()
            .filter(line -> line.startsWith(LAUNCH))
            .forEach(line -> jobs.add(job(module, ptx, line.substring(LAUNCH.length()))));
      }
      return jobs;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String read(Path file) throws IOException {
    try (InputStream raw = Files.newInputStream(file);
        InputStream in = file.toString().endsWith(".gz") ? new GZIPInputStream(raw) : raw) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  private static Job job(String module, String ptx, String launch) {
    String[] words = launch.split(" ", -1);
    String name = module + "-" + words[0];
    Random random = new Random(words[0].hashCode());
    List<Job.Parameter> parameters = new ArrayList<>();
    List<Answer> answers = new ArrayList<>();
    for (String argument : Arrays.asList(words).subList(4, words.length)) {
      String[] parts = argument.split("[*=]", -1);
      if (argument.contains("=")) {
        long bits =
            parts[0].equals("f32")
                ? Float.floatToRawIntBits(Float.parseFloat(parts[1]))
                : Long.decode(parts[1]);
        parameters.add(new Job.Scalar(bits, Operands.bits(parts[0]) / 8));
      } else if (argument.startsWith("out")) {
        int size = Integer.parseInt(parts[1]);
        int index = parameters.size();
        answers.add(new Answer(name + "/" + index, index, 0, size, size % 4 == 0 ? 4 : 1));
        parameters.add(Job.Buffer.zeros(size));
      } else {
        parameters.add(buffer(parts[0], Integer.parseInt(parts[1]), random));
      }
    }
    int shared = Integer.parseInt(words[3]);
    return new Job(
        name, ptx, words[0], sizes(words[1]), sizes(words[2]), shared, parameters, answers);
  }

  private static Job.Buffer buffer(String kind, int count, Random random) {
    String type = kind.replace("whole-", "");
    long[] values = new long[count];
    for (int i = 0; i < count; i++) {
      double value = kind.equals(type) ? random.nextGaussian() : random.nextInt(7) - 3;
      values[i] =
          switch (type) {
            case "f16" -> Float.floatToFloat16((float) value);
            case "bf16" -> Float.floatToRawIntBits((float) value) >> 16;
            case "f32" -> Float.floatToRawIntBits((float) value);
            case "f64" -> Double.doubleToRawLongBits(value);
            default -> random.nextLong();
          };
    }
    return Job.Buffer.of(Job.bytes(values, Operands.bits(type) / 8));
  }

  private static Dim3 sizes(String text) {
    long[] sizes = Arrays.stream((text + ",1,1").split(",")).mapToLong(Long::parseLong).toArray();
    return new Dim3(sizes[0], sizes[1], sizes[2]);
  }
}
