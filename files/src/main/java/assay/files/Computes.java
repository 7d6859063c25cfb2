package assay.files;

import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Types;
import assay.reference.format.Format;
import assay.reference.format.part.Part;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** One kind of product that an implementation claims to compute. */
public record Computes(
    Format format, Types types, boolean bias, Batch batch, AbsentExpert absent, Contract contract) {
  /** What becomes of the outputs of a gathered product whose index is -1. */
  public enum AbsentExpert {
    /** No index is. */
    NONE,
    ZERO,
    UNTOUCHED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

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

    public boolean gathers() {
      return this == GATHER || this == GATHER_BOTH;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public Computes {
    if (!format.stacks() && batch != Batch.NONE) {
      throw new BadInputException(format.id() + " holds one matrix, so it takes no batch");
    }
    if (types.quantized() != null && contract.activations().kind().quantizes()) {
      throw new BadInputException(
          "x_format says that x arrives quantized, so the kernel cannot quantize it; leave out activations");
    }
    if (absent != AbsentExpert.NONE && !batch.gathers()) {
      throw new BadInputException("absent_expert needs batch gather or gather-both");
    }
  }

  /** A product with one type for all its floats, and no absent expert. */
  public Computes(Format format, FloatType type, boolean bias, Batch batch, Contract contract) {
    this(format, Types.of(type), bias, batch, AbsentExpert.NONE, contract);
  }

  /** The {@code dtype} of kernel.json. */
  public FloatType type() {
    return types.dtype();
  }

  /** Whether x is multiplied as codes, whose products a kernel may sum as integers. */
  public boolean hasCodedX() {
    return types.quantized() != null || contract.activations().kind().quantizes();
  }

  /** The tensors of one matrix of its weights. */
  public List<Part> parts(int n, int k) {
    return format.parts(types.scales(), n, k);
  }

  public Computes withAbsent(AbsentExpert other) {
    return new Computes(format, types, bias, batch, other, contract);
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
    return new Computes(format, types, bias, batch, absent, other);
  }

  /** Everything but the contract, under the keys of {@code kernel.json}. */
  public Map<String, Object> options() {
    var options = new LinkedHashMap<String, Object>();
    options.put("format", format.id());
    options.putAll(types.options());
    options.putAll(format.options());
    options.remove("weight_dtype", type());
    options.put("bias", bias);
    options.put("batch", batch);
    if (absent != AbsentExpert.NONE) {
      options.put("absent_expert", absent);
    }
    return options;
  }

  /** Everything but the contract, as in {@code nbits 4-bit g32, f16, bias}. */
  @Override
  public String toString() {
    boolean typeShown = format.weightType().map(Types::of).equals(Optional.of(types));
    return format
        + (typeShown ? "" : ", " + types)
        + (bias ? ", bias" : "")
        + (batch == Batch.NONE ? "" : ", " + batch)
        + (absent == AbsentExpert.NONE ? "" : ", absent experts " + absent);
  }
}
