package assay.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.format.Format;
import assay.reference.format.Weights;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("test-classes"))
          .importPackages("assay");

  @ParameterizedTest
  @CsvSource({
    "reference, files golden simulator cuda cli",
    "files, golden simulator cuda cli",
    "golden, simulator cuda cli",
    "simulator, files golden cuda cli",
    "cuda, files golden simulator cli"
  })
  void modulesDependOnlyAlongTheArrows(String module, String forbidden) {
    noClasses()
        .that()
        .resideInAPackage("assay." + module + "..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            Pattern.compile(" ")
                .splitAsStream(forbidden)
                .map(m -> "assay." + m + "..")
                .toArray(String[]::new))
        .check(MAIN);
  }

  /**
   * The CUDA backend has kernels for particular formats, and its profiler knows their favourites.
   */
  @Test
  void onlyTheFormatsOwnPackagesTestTheirFamily() {
    assertThat(
            MAIN.stream()
                .filter(
                    user ->
                        !user.getPackageName()
                            .matches(
                                "assay\\.(reference\\.(format|internal\\.decode)|cuda|cli\\.profile).*"))
                .flatMap(user -> user.getInstanceofChecks().stream())
                .filter(
                    check ->
                        check.getRawType().isAssignableTo(Format.class)
                            || check.getRawType().isAssignableTo(Weights.class))
                .map(check -> check.getOwner().getFullName()))
        .isEmpty();
  }

  @Test
  void referenceNeedsOnlyTheJdk() {
    classes()
        .that()
        .resideInAPackage("assay.reference..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("assay.reference..", "java..", "jdk.incubator.vector", "org.jspecify..")
        .check(MAIN);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdk.incubator.vector", "jcuda"})
  void eachPlatformLibraryStaysInOnePackage(String library) {
    assertThat(
            MAIN.stream()
                .filter(
                    user ->
                        user.getDirectDependenciesFromSelf().stream()
                            .anyMatch(d -> d.getTargetClass().getPackageName().startsWith(library)))
                .map(JavaClass::getPackageName)
                .distinct())
        .hasSize(1);
  }
}
