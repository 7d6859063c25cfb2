package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whatever is public is promised for ever, so nothing becomes public, or goes, by accident. */
class PublicApiTest {
  private static final Path LIST = Checkout.ROOT.resolve("config/public-api.txt");

  /** Beside the internal packages, those that are public only for Assay's other modules. */
  private static final String NOT_API =
      ".*\\.internal\\b.*|assay\\.(cli|ptx|harness|runtime|files\\.\\w+|reference\\.(simd|support)).*";

  private static final Set<String> IMPLIED =
      Set.of("equals", "hashCode", "toString", "values", "valueOf");

  private static final List<String> API =
      ArchitectureTest.MAIN.stream()
          .filter(type -> !type.getPackageName().matches(NOT_API))
          .sorted(Comparator.comparing(JavaClass::getName))
          .<Class<?>>map(JavaClass::reflect)
          .filter(PublicApiTest::isVisible)
          .flatMap(PublicApiTest::describe)
          .toList();

  @Test
  void theApiIsAsListed() throws IOException {
    String current = API.stream().map(PublicApiTest::shorten).collect(Collectors.joining("\n"));
    if (Boolean.getBoolean("assay.updateDocs")) {
      Files.writeString(LIST, current + "\n");
    }
    assertThat(LIST).as("-Dassay.updateDocs=true rewrites the list").hasContent(current);
  }

  @Test
  void theApiNamesNoInternalType() {
    assertThat(API).isNotEmpty().filteredOn(line -> line.contains(".internal.")).isEmpty();
  }

  private static boolean isVisible(Class<?> type) {
    return type == null || (isVisible(type.getModifiers()) && isVisible(type.getEnclosingClass()));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static Stream<String> describe(Class<?> type) {
    String parents = names(type.getGenericInterfaces());
    Stream<String> members =
        Stream.<Member[]>of(
                type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
            .flatMap(Arrays::stream)
            .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
            .filter(member -> !IMPLIED.contains(member.getName()))
            .map(member -> "  " + describe(member))
            .sorted();
    return Stream.concat(
        Stream.of(type.getCanonicalName() + (parents.isEmpty() ? "" : ": " + parents)), members);
  }

  private static String describe(Member member) {
    String modifiers =
        Modifier.toString(member.getModifiers() & (Modifier.STATIC | Modifier.ABSTRACT));
    String signature =
        switch (member) {
          case Field field -> field.getName() + ": " + names(field.getGenericType());
          case Method method ->
              method.getName() + parameters(method) + ": " + names(method.getGenericReturnType());
          default -> "new" + parameters((Executable) member);
        };
    return (modifiers + " " + signature).strip();
  }

  private static String parameters(Executable executable) {
    return "(" + names(executable.getGenericParameterTypes()) + ")";
  }

  private static String names(Type... types) {
    return Arrays.stream(types).map(Type::getTypeName).collect(Collectors.joining(", "));
  }

  /** Drops every package but that of the type which a line declares. */
  private static String shorten(String line) {
    return line.replaceAll("(?<=[ (<])([a-z]\\w*\\.)+(?=[A-Z])", "").replace('$', '.');
  }
}
