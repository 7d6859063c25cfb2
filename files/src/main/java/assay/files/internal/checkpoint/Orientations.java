package assay.files.internal.checkpoint;

import assay.files.internal.safetensors.StoredTensor;
import assay.reference.CannotCheckException;
import assay.reference.Shape;
import assay.reference.format.Layout;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Tells [N, K] from [K, N] for float weights. Linear layers are [N, K], but two families are stored
 * either way, even within one architecture. For those the evidence is, in order: the bias, the
 * model's hidden size, the rest of the family, and the architecture's habit.
 */
final class Orientations {
  private enum Family {
    /** GPT-2's layers, which transformers keeps as [K, N] and mlx-lm turns. */
    CONV1D("gpt2|openai_gpt|imagegpt|decision_transformer|clvp"),
    EXPERTS("gpt_oss|(llama4|qwen3_vl_moe|aria)(_text)?");

    private final String inputFirstIn;

    Family(String inputFirstIn) {
      this.inputFirstIn = inputFirstIn;
    }
  }

  private static final Pattern CONV1D = named("c_attn|q_attn|c_fc|c_proj");
  private static final Pattern FROM_HIDDEN =
      named("c_attn|q_attn|c_fc|(gate_up|gate|up)_proj|w1|w3|w13|v1|wi|w_in|fc1|input_linear");
  private static final Pattern TO_HIDDEN = named("c_proj|down_proj|w2|wo|w_out|fc2|output_linear");

  /** These have a width of their own. */
  private static final Pattern TOWER = Pattern.compile("vision|visual|audio");

  private final Map<String, StoredTensor> tensors;
  private final Config config;
  private final boolean savedByMlx;
  private final Map<Family, Layout> usual = new EnumMap<>(Family.class);

  Orientations(Map<String, StoredTensor> tensors, Config config, boolean savedByMlx) {
    this.tensors = tensors;
    this.config = config;
    this.savedByMlx = savedByMlx;
  }

  private static Pattern named(String modules) {
    return Pattern.compile("(?s)(.*\\.)?(" + modules + ")([._]weight)?");
  }

  /** Throws {@link CannotCheckException} if it is a guess, and config.json fits neither way. */
  Layout of(StoredTensor weight) {
    return family(weight)
        .map(family -> evidence(weight).orElseGet(() -> guess(weight, family)))
        .orElse(Layout.NK);
  }

  private static Optional<Family> family(StoredTensor weight) {
    int rank = weight.shape().rank();
    if (rank == 2 && CONV1D.matcher(weight.name()).matches()) {
      return Optional.of(Family.CONV1D);
    }
    return rank == 3 ? Optional.of(Family.EXPERTS) : Optional.empty();
  }

  private Optional<Layout> evidence(StoredTensor weight) {
    String name = weight.name();
    StoredTensor bias =
        tensors.get(
            name.endsWith("weight") ? name.replaceFirst("weight$", "bias") : name + "_bias");
    if (bias != null && bias.shape().rank() > 0) {
      return whereN(weight.shape(), bias.shape().size(-1));
    }
    boolean toHidden = TO_HIDDEN.matcher(name).matches();
    return hiddenSize(weight)
        .flatMap(size -> whereN(weight.shape(), size))
        .map(ifN -> toHidden == (ifN == Layout.NK) ? Layout.NK : Layout.KN);
  }

  /** The layout in which N is this size, if just one of the two is. */
  private static Optional<Layout> whereN(Shape shape, long size) {
    boolean first = shape.size(-2) == size;
    return first == (shape.size(-1) == size)
        ? Optional.empty()
        : Optional.of(first ? Layout.NK : Layout.KN);
  }

  /** The size that the weight's K or N must have, if its name tells which. */
  private Optional<Long> hiddenSize(StoredTensor weight) {
    String name = weight.name();
    if (!hasRole(name)) {
      return Optional.empty();
    }
    return config.hiddenSize().filter(_ -> !TOWER.matcher(name).find()).or(() -> sharedSize(name));
  }

  /** A fused gate and up is twice as wide as down, so the pair gives the hidden size away. */
  private Optional<Long> sharedSize(String name) {
    StoredTensor up = tensors.get(name.replace("down_proj", "gate_up_proj"));
    StoredTensor down = tensors.get(name.replace("gate_up_proj", "down_proj"));
    if (up == null || down == null || up.shape().rank() != 3 || down.shape().rank() != 3) {
      return Optional.empty();
    }
    for (int axis = 1; axis <= 2; axis++) {
      if (up.shape().size(axis) == down.shape().size(3 - axis)
          && up.shape().size(3 - axis) == 2 * down.shape().size(axis)) {
        return Optional.of(up.shape().size(axis));
      }
    }
    return Optional.empty();
  }

  private Layout guess(StoredTensor weight, Family family) {
    Shape shape = weight.shape();
    long hidden = hiddenSize(weight).orElse(shape.size(-1));
    boolean linear =
        weight.name().endsWith(".weight") && !config.modelType().matches(family.inputFirstIn);
    if (!linear && shape.size(-1) != hidden && shape.size(-2) != hidden) {
      throw new CannotCheckException(
          "%s does not have config.json's hidden size, %s, so K cannot be told from N"
              .formatted(shape, hidden));
    }
    return hasRole(weight.name()) ? usual.computeIfAbsent(family, this::usual) : Layout.NK;
  }

  private Layout usual(Family family) {
    List<Layout> seen =
        tensors.values().stream()
            .filter(each -> hasRole(each.name()) && !TOWER.matcher(each.name()).find())
            .filter(each -> family(each).equals(Optional.of(family)))
            .filter(each -> each.isSupported() && each.tensor().dtype().isFloat())
            .flatMap(each -> evidence(each).stream())
            .distinct()
            .toList();
    if (seen.size() == 1) {
      return seen.getFirst();
    }
    return config.modelType().matches(family.inputFirstIn) && !savedByMlx ? Layout.KN : Layout.NK;
  }

  private static boolean hasRole(String name) {
    return FROM_HIDDEN.matcher(name).matches() || TO_HIDDEN.matcher(name).matches();
  }
}
