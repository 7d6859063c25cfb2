package assay.files;

import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.NBitsFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * One kind of product that an implementation claims to compute.
 *
 * @param type the activation type
 */
public record Computes(
    Format format, FloatType type, boolean bias, Batch batch, Contract contract) {

  /** How a call pairs the matrices of x with those of the weights. */
  public enum Batch {
    /** One of each. */
    NONE,
    /** As many of one as of the other, in order. */
    PAIRED,
    /** Indices choose the weights. */
    GATHER,
    /** Indices choose both. */
    GATHER_BOTH;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public Computes {
    if (format instanceof NBitsFormat && batch != Batch.NONE) {
      throw new BadInputException("nbits holds one matrix, so it takes no batch");
    }
  }

  /** A plain product under the default contract. */
  public static Computes of(Format format, FloatType type) {
    return new Computes(format, type, false, Batch.NONE, Contract.DEFAULT);
  }

  /** Every listed format in every type, with and without a bias, and in every kind of batch. */
  public static List<Computes> all() {
    var all = new ArrayList<Computes>();
    for (Format format : Format.all()) {
      for (FloatType type : FloatType.values()) {
        for (Batch batch :
            format instanceof NBitsFormat ? List.of(Batch.NONE) : List.of(Batch.values())) {
          all.add(new Computes(format, type, false, batch, Contract.DEFAULT));
          all.add(new Computes(format, type, true, batch, Contract.DEFAULT));
        }
      }
    }
    return List.copyOf(all);
  }

  public Computes withContract(Contract other) {
    return new Computes(format, type, bias, batch, other);
  }

  /** Everything but the contract, as in {@code nbits 4-bit g32, f16, bias}. */
  @Override
  public String toString() {
    boolean typeShown = format instanceof DenseFormat dense && dense.type() == type;
    return format
        + (typeShown ? "" : ", " + type)
        + (bias ? ", bias" : "")
        + (batch == Batch.NONE ? "" : ", " + batch);
  }
}
