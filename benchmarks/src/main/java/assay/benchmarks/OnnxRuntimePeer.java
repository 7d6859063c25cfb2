package assay.benchmarks;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.lang.foreign.Arena;
import java.nio.ByteOrder;
import java.util.Map;

/** ONNX Runtime's CPU provider on one thread, with its input and output bound in advance. */
final class OnnxRuntimePeer implements Contender.Multiplier {
  /** Values of MatMulNBits' accuracy_level. */
  static final int FP32 = 1;

  static final int INT8 = 4;

  private final Work work;
  private final OrtSession session;
  private final Map<String, OnnxTensor> inputs;
  private final Map<String, OnnxTensor> outputs;
  private final Tensor y;

  OnnxRuntimePeer(Work work, int accuracyLevel) {
    this.work = work;
    Tensor x = direct(work.input().x().dtype(), Shape.of(work.input().rows(), work.product().k()));
    x.data().copyFrom(work.input().x().data());
    y = direct(x.dtype(), work.input().outputShape());
    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    try (var options = new OrtSession.SessionOptions()) {
      options.setIntraOpNumThreads(1);
      options.setInterOpNumThreads(1);
      session = environment.createSession(OnnxModels.of(work, accuracyLevel), options);
      inputs = Map.of("x", bind(environment, x));
      outputs = Map.of("y", bind(environment, y));
    } catch (OrtException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Tensor direct(DType dtype, Shape shape) {
    return new Tensor(dtype, shape, Arena.ofAuto().allocate(dtype.bytes(shape.count()), 64));
  }

  private static OnnxTensor bind(OrtEnvironment environment, Tensor tensor) throws OrtException {
    return OnnxTensor.createTensor(
        environment,
        tensor.data().asByteBuffer().order(ByteOrder.nativeOrder()),
        tensor.shape().toArray(),
        tensor.dtype() == DType.F16 ? OnnxJavaType.FLOAT16 : OnnxJavaType.FLOAT);
  }

  @Override
  public void run() {
    try {
      session.run(inputs, outputs).close();
    } catch (OrtException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public double error() {
    run();
    return work.errorOf(y::getDouble);
  }

  @Override
  public void close() {
    try {
      session.close();
    } catch (OrtException e) {
      throw new IllegalStateException(e);
    }
  }
}
