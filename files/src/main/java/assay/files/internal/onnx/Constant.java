package assay.files.internal.onnx;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import assay.reference.format.LinearQuantized;
import assay.reference.format.QdqWeights;
import assay.reference.format.Weights;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * A known value, kept as it is stored for as long as that is exact: swapping the last two axes and
 * widening the type copy nothing.
 */
sealed interface Constant {
  /** The value's type, which the stored one may be narrower than. */
  DType type();

  /** Whether the value is what is stored with its last two axes swapped. */
  boolean swapped();

  Shape storedShape();

  Constant swap();

  Constant cast(FloatType target, Storage storage);

  /** The value with the stored axes in another order, and no longer swapped. */
  Constant permuteStored(int[] order, Storage storage);

  /** The value itself, which may take a copy. */
  Tensor tensor(Storage storage);

  /** The weights, given the layout in which the value holds them. */
  Weights weights(Layout layout);

  static Constant of(Tensor tensor) {
    return new Plain(tensor, false, tensor.dtype());
  }

  default int rank() {
    return storedShape().rank();
  }

  default Constant permute(int[] order, Storage storage) {
    int rank = rank();
    int[] stored =
        Arrays.stream(order)
            .map(axis -> swapped() && axis >= rank - 2 ? 2 * rank - 3 - axis : axis)
            .toArray();
    if (IntStream.range(0, rank - 2).allMatch(axis -> order[axis] == axis)) {
      return rank >= 2 && order[rank - 1] == rank - 2 ? swap() : this;
    }
    return permuteStored(stored, storage);
  }

  default Layout storedLayout(Layout layout) {
    return swapped() == (layout == Layout.NK) ? Layout.KN : Layout.NK;
  }

  private static Tensor permuted(Tensor tensor, int[] order, Storage storage) {
    return storage.keep(tensor.dtype(), tensor.shape(), () -> tensor.permute(order));
  }

  /** A tensor. */
  record Plain(Tensor stored, boolean swapped, DType type) implements Constant {
    @Override
    public Shape storedShape() {
      return stored.shape();
    }

    @Override
    public Constant swap() {
      return new Plain(stored, !swapped, type);
    }

    @Override
    public Constant cast(FloatType target, Storage storage) {
      boolean exact =
          FloatType.of(stored.dtype()).filter(from -> from.promote(target) == target).isPresent();
      return new Plain(exact ? stored : converted(target, storage), swapped, target.dtype());
    }

    private Tensor converted(FloatType target, Storage storage) {
      return storage.keep(target.dtype(), stored.shape(), () -> stored.convert(target));
    }

    @Override
    public Constant permuteStored(int[] order, Storage storage) {
      return new Plain(permuted(stored, order, storage), false, type);
    }

    @Override
    public Tensor tensor(Storage storage) {
      Tensor typed =
          type == stored.dtype() ? stored : converted(FloatType.of(type).orElseThrow(), storage);
      return swapped ? storage.keep(type, typed.shape(), typed::transpose) : typed;
    }

    @Override
    public Weights weights(Layout layout) {
      return new DenseWeights(stored, storedLayout(layout));
    }
  }

  /** The result of DequantizeLinear. */
  record Dequantized(LinearQuantized stored, boolean swapped, FloatType floatType)
      implements Constant {
    @Override
    public DType type() {
      return floatType.dtype();
    }

    @Override
    public Shape storedShape() {
      return stored.codes().shape();
    }

    @Override
    public Constant swap() {
      return new Dequantized(stored, !swapped, floatType);
    }

    /** A rounding to any type but the product's own is part of the weight, so it must be done. */
    @Override
    public Constant cast(FloatType target, Storage storage) {
      return floatType == FloatType.F32 || floatType == target
          ? new Dequantized(stored, swapped, target)
          : plain(storage).cast(target, storage);
    }

    private Constant plain(Storage storage) {
      return new Plain(
          storage.keep(type(), storedShape(), () -> stored.dequantize(floatType)), swapped, type());
    }

    @Override
    public Constant permuteStored(int[] order, Storage storage) {
      UnaryOperator<Tensor> blocks =
          part -> stored.blockSize() > 0 ? permuted(part, order, storage) : part;
      Tensor zeros = stored.zeroPoints();
      var moved =
          new LinearQuantized(
              permuted(stored.codes(), order, storage),
              blocks.apply(stored.scales()),
              zeros == null ? null : blocks.apply(zeros.reshape(stored.scales().shape())),
              Arrays.stream(order).boxed().toList().indexOf(stored.axis()),
              stored.blockSize());
      return new Dequantized(moved, false, floatType);
    }

    @Override
    public Tensor tensor(Storage storage) {
      return plain(storage).tensor(storage);
    }

    @Override
    public Weights weights(Layout layout) {
      return new QdqWeights(stored, storedLayout(layout));
    }
  }
}
