package assay.files;

import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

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
    if (!format.stacks() && batch != Batch.NONE) {
      throw new BadInputException(format.id() + " holds one matrix, so it takes no batch");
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
        for (Batch batch : format.stacks() ? List.of(Batch.values()) : List.of(Batch.NONE)) {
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

  /** Everything but the contract, under the keys of {@code kernel.json}. */
  public Map<String, Object> options() {
    var options = new LinkedHashMap<String, Object>();
    options.put("format", format.id());
    options.put("dtype", type);
    options.putAll(format.options());
    options.remove("weight_dtype", type);
    options.put("bias", bias);
    options.put("batch", batch);
    return options;
  }

  /** Everything but the contract, as in {@code nbits 4-bit g32, f16, bias}. */
  @Override
  public String toString() {
    boolean typeShown = format.weightType().equals(Optional.of(type));
    return format
        + (typeShown ? "" : ", " + type)
        + (bias ? ", bias" : "")
        + (batch == Batch.NONE ? "" : ", " + batch);
  }
}
