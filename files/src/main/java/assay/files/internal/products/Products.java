package assay.files.internal.products;

import assay.files.Entry;
import assay.files.io.Failures;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Weights;
import assay.reference.support.Text;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Builds entries from tensors whose shapes came from a file. */
public final class Products {
  /** Two small shapes can broadcast to a huge one. */
  private static final long MAX_BROADCAST = 1 << 22;

  private Products() {}

  /** Runs {@code build}. What Assay cannot check becomes an entry; bad input gets the place. */
  public static Entry entry(String name, String place, Supplier<Entry> build) {
    return Failures.at(
        place,
        () -> {
          try {
            return build.get();
          } catch (CannotCheckException e) {
            return new Entry.Unsupported(name, Text.printable(String.valueOf(e.getMessage())));
          }
        });
  }

  public static Product withBias(Product product, Tensor bias, float beta) {
    Shape batch = product.weights().batch();
    if (beta == 1 && bias.shape().equals(Shape.of(batch.count(), 1, product.n()))) {
      return product.withBiasPerMatrix(bias.reshape(batch.append(product.n())));
    }
    if (bias.shape().rank() == 2 && bias.shape().size(0) > 1) {
      checkBroadcast("the bias", Shape.of(bias.shape().size(0), product.n()));
    }
    return product.withBias(bias, beta);
  }

  /** {@link Input#of}, within limits. */
  public static Input input(Weights weights, Tensor x) {
    if (weights.batch().rank() > 0) {
      checkBroadcast("the batch", batch(x).broadcast(weights.batch()));
    }
    return Input.of(weights, x);
  }

  /** {@link Input#gather}, within limits. */
  public static Input gather(
      Weights weights, Tensor x, @Nullable Tensor lhs, @Nullable Tensor rhs) {
    Shape left = lhs == null ? batch(x) : lhs.shape();
    checkBroadcast("the batch", left.broadcast(rhs == null ? weights.batch() : rhs.shape()));
    return Input.gather(weights, x, lhs, rhs);
  }

  /** A stored output in the input's output shape, from which it may differ by axes of size 1. */
  public static Tensor output(String name, Tensor stored, Shape expected) {
    if (!stored.dtype().isFloat() || !Arrays.equals(squeezed(stored.shape()), squeezed(expected))) {
      throw new BadInputException(
          name + " is " + stored + ", but the product gives floats of shape " + expected);
    }
    return stored.reshape(expected);
  }

  /**
   * Whether a float tensor of a checkpoint is a weight matrix or a stack of them. The file has no
   * graph, so the name and the shape must tell it from a convolution or a table of biases, or from
   * a mask.
   */
  public static boolean isMatrix(String name, Shape shape) {
    String lower = name.toLowerCase(Locale.ROOT);
    if (shape.count() == 0 || lower.endsWith("bias") || lower.endsWith("mask")) {
      return false;
    }
    if (shape.rank() == 2) {
      // GGUF drops the middle axis of a depthwise convolution.
      return !lower.endsWith("conv1d.weight") && !lower.endsWith("shortconv.conv.weight");
    }
    // A convolution's last axis is its short window.
    return shape.rank() == 3
        && (lower.matches("(?s).*(expert|_exps|moe|switch).*")
            || (shape.size(2) >= 16 && !lower.contains("conv")));
  }

  private static long[] squeezed(Shape shape) {
    return Arrays.stream(shape.toArray()).filter(size -> size != 1).toArray();
  }

  private static Shape batch(Tensor x) {
    return x.shape().dropLast(Math.min(2, x.shape().rank()));
  }

  private static void checkBroadcast(String what, Shape shape) {
    if (shape.count() > MAX_BROADCAST) {
      throw new CannotCheckException(
          what + " broadcasts to " + shape + "; the limit is " + MAX_BROADCAST + " elements");
    }
  }
}
