package assay.files.io;

import assay.reference.FloatType;
import assay.reference.format.Format;
import assay.reference.format.Settings;
import java.util.Optional;
import java.util.function.Function;

/** A format's keys, each from the JSON value that {@code values} has for it. */
public record JsonSettings(Function<String, Optional<Json>> values) implements Settings {
  /** Those of a config or a case's metadata, which call the group {@code group_size}. */
  public static JsonSettings of(Json object) {
    return new JsonSettings(key -> object.find(key.equals("group") ? "group_size" : key));
  }

  @Override
  public Optional<Integer> number(String key) {
    return values.apply(key).map(Json::toInt);
  }

  @Override
  public Optional<Integer> span(String key, String axis) {
    return values
        .apply(key)
        .map(size -> size.text().strip().equalsIgnoreCase(axis) ? -1 : size.toInt())
        .map(size -> size == -1 ? Format.WHOLE : size);
  }

  @Override
  public Optional<Boolean> flag(String key) {
    return values.apply(key).map(Json::toBoolean);
  }

  @Override
  public <T> Optional<T> word(String key, T[] choices) {
    return values.apply(key).map(word -> word.oneOf(choices));
  }

  @Override
  public Optional<FloatType> type(String key) {
    return values.apply(key).map(word -> word.as(FloatType::parse));
  }
}
