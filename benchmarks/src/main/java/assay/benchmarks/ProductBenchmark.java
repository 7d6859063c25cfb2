package assay.benchmarks;

import assay.reference.Contract;
import assay.reference.FloatType;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One contender in a clean JVM, for JMH's profilers. {@link Table} is what compares them. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class ProductBenchmark {
  @Param({"assay", "assay-int8", "oracle", "onnxruntime", "onnxruntime-int8", "jlama"})
  public String who = "";

  @Param("4")
  public int bits;

  @Param("1")
  public int m;

  @Param("4096")
  public int k;

  @Param("4096")
  public int n;

  private Contender contender = () -> {};

  @Setup
  public void prepare() {
    Work work = Work.of(Work.nbits(bits), FloatType.F32, m, k, n);
    contender =
        switch (who) {
          case "assay" -> work.assay(1);
          case "assay-int8" -> work.assayInt8();
          case "oracle" -> work.oracle(Contract.DEFAULT);
          case "onnxruntime" -> new OnnxRuntimePeer(work, OnnxRuntimePeer.FP32);
          case "onnxruntime-int8" -> new OnnxRuntimePeer(work, OnnxRuntimePeer.INT8);
          case "jlama" -> new JlamaPeer(work);
          default -> throw new IllegalArgumentException("unknown contender " + who);
        };
  }

  @Benchmark
  public void multiply() {
    contender.run();
  }

  @TearDown
  public void close() {
    contender.close();
  }
}
