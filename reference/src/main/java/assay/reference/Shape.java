package assay.reference;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A tensor's sizes, slowest first. A scalar has none. */
public final class Shape {
  public static final Shape SCALAR = new Shape(new long[0]);

  /** Leaves room to count any type's bits in a long. */
  private static final long MAX_ELEMENTS = 1L << 56;

  private final long[] sizes;
  private final long count;

  private Shape(long[] sizes) {
    this.sizes = sizes;
    long extent = 1;
    boolean empty = false;
    for (long size : sizes) {
      if (size < 0) {
        throw new BadInputException("shape " + Arrays.toString(sizes) + " has a negative size");
      }
      if (size > MAX_ELEMENTS / extent) {
        throw new BadInputException("shape " + Arrays.toString(sizes) + " is too large");
      }
      empty |= size == 0;
      extent *= Math.max(size, 1);
    }
    count = empty ? 0 : extent;
  }

  public static Shape of(long... sizes) {
    return new Shape(sizes.clone());
  }

  public int rank() {
    return sizes.length;
  }

  /** The size along an axis; a negative axis counts from the end. */
  public long size(int axis) {
    return sizes[axis < 0 ? axis + sizes.length : axis];
  }

  /** The number of elements. */
  public long count() {
    return count;
  }

  public long[] toArray() {
    return sizes.clone();
  }

  public Shape dropLast(int axes) {
    return axes == rank() ? SCALAR : new Shape(Arrays.copyOf(sizes, rank() - axes));
  }

  public Shape append(long... more) {
    long[] joined = Arrays.copyOf(sizes, sizes.length + more.length);
    System.arraycopy(more, 0, joined, sizes.length, more.length);
    return new Shape(joined);
  }

  /** The shape that both stretch to under NumPy's rules. */
  public Shape broadcast(Shape other) {
    long[] result = new long[Math.max(rank(), other.rank())];
    for (int back = 1; back <= result.length; back++) {
      long mine = sizeOrOne(back);
      long theirs = other.sizeOrOne(back);
      if (mine != theirs && mine != 1 && theirs != 1) {
        throw new BadInputException("shapes " + this + " and " + other + " do not broadcast");
      }
      result[result.length - back] = mine == 1 ? theirs : mine;
    }
    return new Shape(result);
  }

  /** The element here that element {@code index} of the broadcast shape {@code whole} repeats. */
  long sourceIndex(Shape whole, long index) {
    long source = 0;
    long stride = 1;
    long rest = index;
    for (int back = 1; back <= rank(); back++) {
      source += (size(-back) == 1 ? 0 : rest % size(-back)) * stride;
      stride *= size(-back);
      rest /= whole.size(-back);
    }
    return source;
  }

  private long sizeOrOne(int back) {
    return back <= rank() ? size(-back) : 1;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Shape shape && Arrays.equals(sizes, shape.sizes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sizes);
  }

  @Override
  public String toString() {
    return Arrays.toString(sizes);
  }
}
