package assay.simulator.differential;

import assay.reference.device.Dim3;
import assay.reference.device.TensorMap;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * All jobs of the differential suite, and their export for {@code record.py}.
 *
 * <p>After changing a kernel in simulator/src/test/kernels, run {@code compile.py SOURCE} there,
 * and then scripts/record-differential. That also writes simulator/target/differential/out/raw.zip;
 * with its absolute path as {@code -Dassay.differential.raw}, a failure shows the operands and both
 * results.
 */
public final class Suite {
  private Suite() {}

  static List<Job> jobs() {
    return Stream.of(
            LaneJobs.ALL,
            MatrixJobs.ALL,
            MemoryJobs.ALL,
            WarpJobs.ALL,
            SynchronizationJobs.ALL,
            WarpgroupJobs.ALL,
            BulkJobs.ALL,
            TensorJobs.ALL,
            ClusterJobs.ALL,
            KernelJobs.ALL)
        .flatMap(List::stream)
        .toList();
  }

  static Path resources() {
    return Path.of(
        System.getProperty("assay.root"),
        "simulator/src/test/resources/assay/simulator/differential");
  }

  /** Writes the jobs to the folder that the one argument names. */
  public static void main(String[] arguments) throws IOException {
    Path folder = Files.createDirectories(Path.of(arguments[0]));
    for (Job job : jobs()) {
      export(job, folder);
    }
  }

  private static void export(Job job, Path folder) throws IOException {
    List<String> lines = new ArrayList<>();
    lines.add("ptx " + share(job.ptx().getBytes(StandardCharsets.UTF_8), ".ptx", folder));
    lines.add("entry " + job.entry());
    lines.add(
        "launch %s %s %d".formatted(sizes(job.grid()), sizes(job.block()), job.sharedBytes()));
    for (Job.Parameter parameter : job.parameters()) {
      lines.add(
          switch (parameter) {
            case Job.Buffer buffer ->
                "buffer " + buffer.size() + " " + share(buffer.content(), ".bin", folder);
            case Job.Tensor tensor -> "tensor " + tensor.parameter() + " " + numbers(tensor.map());
            case Job.Scalar scalar ->
                "scalar " + scalar.size() + " " + Long.toUnsignedString(scalar.bits());
          });
    }
    for (Job.Answer answer : job.answers()) {
      lines.add(
          "answer %s %d %d %d"
              .formatted(answer.name(), answer.parameter(), answer.offset(), answer.size()));
    }
    Files.write(folder.resolve(job.name() + ".job"), lines);
  }

  private static String numbers(TensorMap map) {
    var numbers = new StringJoiner(",");
    numbers.add(
        "%d,%d,%d,%d"
            .formatted(
                map.address(),
                List.of(TensorMap.Element.values()).indexOf(map.element()),
                map.swizzleBytes(),
                map.fillsWithNan() ? 1 : 0));
    map.axes()
        .forEach(
            axis ->
                numbers.add(
                    "%d,%d,%d,%d".formatted(axis.size(), axis.stride(), axis.box(), axis.step())));
    return numbers.toString();
  }

  private static String sizes(Dim3 sizes) {
    return sizes.x() + " " + sizes.y() + " " + sizes.z();
  }

  /** Stores content under its digest, since many jobs have the same. */
  private static String share(byte[] content, String suffix, Path folder) throws IOException {
    String name = digest(content, 0, content.length) + suffix;
    Files.write(folder.resolve(name), content);
    return name;
  }

  /** The first 64 bits of SHA-256. */
  static String digest(byte[] bytes, int offset, int size) {
    try {
      MessageDigest sha = MessageDigest.getInstance("SHA-256");
      sha.update(bytes, offset, size);
      return HexFormat.of().formatHex(sha.digest(), 0, Long.BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JDK has SHA-256", e);
    }
  }
}
