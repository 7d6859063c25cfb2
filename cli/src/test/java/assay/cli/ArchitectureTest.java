package assay.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Model;
import assay.reference.CpuBackend;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.format.Format;
import assay.reference.format.Weights;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.MethodModel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/test-"))
          .importPackages("assay");

  private static final Map<String, Set<String>> ARROWS =
      Map.of(
          "reference",
          Set.of(),
          "files",
          Set.of("reference"),
          "ptx",
          Set.of("reference"),
          "simulator",
          Set.of("reference", "ptx"),
          "cuda",
          Set.of("reference"),
          "runtime",
          Set.of("reference", "ptx"),
          "harness",
          Set.of("reference", "files", "ptx", "runtime"),
          "golden",
          Set.of("reference", "files", "harness"));

  /** The manual shows these names, so they stay beside the types that their implementations use. */
  private static final Set<Class<?>> ENTRY_POINTS =
      Set.of(Product.class, Input.class, Signature.class, CpuBackend.class, Model.class);

  private static final List<Dependency> USES =
      MAIN.stream()
          .flatMap(user -> user.getDirectDependenciesFromSelf().stream())
          .filter(use -> to(use).startsWith("assay.") && !to(use).equals(from(use)))
          .toList();

  private static String from(Dependency use) {
    return use.getOriginClass().getPackageName();
  }

  private static String to(Dependency use) {
    return use.getTargetClass().getBaseComponentType().getPackageName();
  }

  private static String moduleOf(String packageName) {
    return packageName.replaceFirst("assay\\.(\\w+).*", "$1");
  }

  private static Stream<Dependency> acrossModules() {
    return USES.stream().filter(use -> !moduleOf(from(use)).equals(moduleOf(to(use))));
  }

  @Test
  void modulesDependOnlyAlongTheArrows() {
    assertThat(acrossModules())
        .isNotEmpty()
        .filteredOn(use -> !moduleOf(from(use)).equals("cli"))
        .filteredOn(use -> !ARROWS.get(moduleOf(from(use))).contains(moduleOf(to(use))))
        .isEmpty();
  }

  @Test
  void noModuleReachesIntoAnothersInternals() {
    assertThat(acrossModules())
        .isNotEmpty()
        .filteredOn(use -> to(use).contains(".internal"))
        .isEmpty();
  }

  @Test
  void noTwoPackagesUseEachOther() {
    Set<List<String>> arrows =
        USES.stream()
            .filter(use -> !isEntryPoint(use.getOriginClass()))
            .map(use -> List.of(from(use), to(use)))
            .collect(Collectors.toSet());
    assertThat(arrows)
        .isNotEmpty()
        .filteredOn(arrow -> arrows.contains(arrow.reversed()))
        .isEmpty();
  }

  private static boolean isEntryPoint(JavaClass type) {
    return ENTRY_POINTS.stream().anyMatch(type::isEquivalentTo);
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
                            .matches("assay\\.(reference\\.format|cuda|cli\\.profile).*"))
                .flatMap(user -> user.getInstanceofChecks().stream())
                .filter(
                    check ->
                        check.getRawType().isAssignableTo(Format.class)
                            || check.getRawType().isAssignableTo(Weights.class))
                .map(check -> check.getOwner().getFullName()))
        .isEmpty();
  }

  /** A vector that crosses a call which is not inlined is boxed, which is many times slower. */
  @Test
  void methodsThatPassVectorsAreShortEnoughToInline() throws IOException {
    String start = Files.readString(Path.of(System.getProperty("assay.root"), "scripts/start"));
    int most = Integer.parseInt(start.replaceFirst("(?s).*FreqInlineSize=(\\d+).*", "$1"));
    var lengths = new HashMap<String, Integer>();
    for (JavaClass type : MAIN) {
      if (type.getPackageName().endsWith(".simd")) {
        String file = "/" + type.getName().replace('.', '/') + ".class";
        try (InputStream in = getClass().getResourceAsStream(file)) {
          for (MethodModel method : ClassFile.of().parse(in.readAllBytes()).methods()) {
            if (method.methodType().stringValue().contains("jdk/incubator/vector/")) {
              lengths.put(
                  type.getSimpleName() + "." + method.methodName() + method.methodType(),
                  method.findAttribute(Attributes.code()).orElseThrow().codeLength());
            }
          }
        }
      }
    }
    assertThat(lengths)
        .isNotEmpty()
        .allSatisfy((name, length) -> assertThat(length).as(name).isLessThanOrEqualTo(most));
  }

  /**
   * {@code convert} looks its species up. Once another library has used it at other widths, the JIT
   * may not fold that, and boxes the result.
   */
  @Test
  void conversionsOfVectorsNameTheirSpecies() {
    assertThat(
            MAIN.stream()
                .flatMap(type -> type.getMethodCallsFromSelf().stream())
                .filter(
                    call -> call.getTargetOwner().getPackageName().equals("jdk.incubator.vector"))
                .map(JavaMethodCall::getName))
        .contains("convertShape")
        .doesNotContain("convert");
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
  @CsvSource({
    "jdk.incubator.vector, ..simd",
    "jcuda, assay.cuda.internal.driver",
    "tools.jackson, assay.files.io assay.simulator.internal.time"
  })
  void eachLibraryStaysInItsPackages(String library, String packages) {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            Pattern.compile(" ").splitAsStream(packages).toArray(String[]::new))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library + "..")
        .check(MAIN);
  }
}
