package assay.cli.serve;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.Expected;
import assay.golden.Judgement;
import assay.golden.Oracle;
import assay.golden.Verdict;
import assay.harness.Answer;
import assay.harness.Job;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Types;
import assay.reference.format.Weights;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One output, and the buffers that it was computed from. */
final class JudgeRequest {
  private final Computes computes;

  /** Those that have not been taken yet. */
  private final Map<String, Tensor> buffers = new LinkedHashMap<>();

  private JudgeRequest(Request request) {
    request.json().require("computes");
    List<Computes> claimed = Claim.read(request.json()).computes();
    if (claimed.size() != 1) {
      throw new BadInputException("computes must be one product, but is " + claimed.size());
    }
    computes = claimed.getFirst();
    request
        .json()
        .require("buffers")
        .members()
        .forEach((name, tensor) -> buffers.put(name, request.tensor(tensor)));
  }

  static Reply answer(Request request) {
    return new JudgeRequest(request).judge(request.tensor(request.json().require("y")));
  }

  private Reply judge(Tensor y) {
    Types types = computes.types();
    if (types.quantized() != null) {
      throw new CannotCheckException("only fuzz, which draws it, can judge with a quantized x");
    }
    Tensor x = take("x", types.x().dtype());
    if (x.shape().rank() == 0 || y.shape().rank() == 0 || x.count() == 0 || y.count() == 0) {
      throw new BadInputException("x is " + x + " and y is " + y + ", but both must have elements");
    }
    Product product = product((int) y.shape().size(-1), (int) x.shape().size(-1));
    Input input = input(product.weights(), x);
    if (!buffers.isEmpty()) {
      throw new BadInputException(computes + " has no buffer " + buffers.keySet());
    }
    if (y.dtype() != types.y().dtype() || !y.shape().equals(input.outputShape())) {
      throw new BadInputException("y is " + y + ", not " + types.y() + " " + input.outputShape());
    }
    var sizes = new Sizes(input.rows(), product.k(), product.n(), input.pairs(), 1);
    BitSet untouched =
        new Job(computes, sizes, product, List.of(input), Setup.PLAIN, List.of()).untouchedRows(0);
    Tensor judged = new Answer(y, new BitSet()).zeroed(untouched, product.n()).y();
    Expected expected = Oracle.of(product, computes.contract()).expect(input);
    Judgement judgement = expected.judge(judged);
    boolean vacuous = judgement.verdict() == Verdict.PASS && expected.zerosPass();
    return new Reply()
        .put("verdict", vacuous ? Verdict.UNSUPPORTED : judgement.verdict())
        .put(
            "reason",
            vacuous ? "zeros would pass too, so this output shows nothing" : judgement.summary())
        .put("share", judgement.worst().share())
        .put("M", input.rows())
        .put("K", product.k())
        .put("N", product.n());
  }

  private Product product(int n, int k) {
    Parts parts = Parts.NONE;
    Shape batch = Shape.SCALAR;
    for (Part part : computes.parts(n, k)) {
      Tensor tensor = take(part.name(), part.dtype());
      if (part.name().equals("weight") && computes.batch() != Computes.Batch.NONE) {
        batch = Shape.of(tensor.shape().rank() == 0 ? 1 : tensor.shape().size(0));
      }
      Shape needed = batch.append(part.shape().toArray());
      // Only the last axes may be cut in another way, so that a transposed matrix is refused.
      if (tensor.count() != needed.count() || !startsAlike(tensor.shape(), needed, batch.rank())) {
        throw new BadInputException(
            "%s is %s, but with K = %s and N = %s it must be %s"
                .formatted(part.name(), tensor, k, n, needed));
      }
      parts = parts.with(part.name(), tensor.reshape(needed));
    }
    Product product =
        Product.of(computes.format().weights(batch, n, k, parts), computes.type())
            .withTypes(computes.types());
    return computes.bias() ? product.withBias(take("bias", computes.type().dtype())) : product;
  }

  private static boolean startsAlike(Shape given, Shape needed, int axis) {
    return given.rank() <= axis + 1
        || needed.rank() <= axis + 1
        || given.size(axis) == needed.size(axis);
  }

  private Input input(Weights weights, Tensor x) {
    return switch (computes.batch()) {
      case NONE, PAIRED -> Input.of(weights, x);
      case GATHER -> gather(weights, x, null);
      case GATHER_BOTH -> gather(weights, x, take("lhs_indices"));
    };
  }

  private Input gather(Weights weights, Tensor x, @Nullable Tensor lhs) {
    return computes.absent() == Computes.AbsentExpert.NONE
        ? Input.gather(weights, x, lhs, take("rhs_indices"))
        : Input.gatherSome(weights, x, lhs, take("rhs_indices"));
  }

  private Tensor take(String name) {
    Tensor tensor = buffers.remove(name);
    if (tensor == null) {
      throw new BadInputException(computes + " needs the buffer '" + name + "'");
    }
    return tensor;
  }

  /** Packed words may be signed or not, since PyTorch has few unsigned types. */
  private Tensor take(String name, DType dtype) {
    Tensor tensor = take(name);
    boolean words = dtype.isInteger() && tensor.dtype().isInteger() && dtype.bits() > Byte.SIZE;
    if (words ? tensor.dtype().bits() != dtype.bits() : tensor.dtype() != dtype) {
      throw new BadInputException(name + " is " + tensor + ", but " + computes + " has " + dtype);
    }
    return new Tensor(dtype, tensor.shape(), tensor.data());
  }
}
