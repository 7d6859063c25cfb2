package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import javax.xml.xpath.XPathNodes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Node;
import org.xml.sax.InputSource;

/** What a project gets on its class path when it depends on one of the jars. */
class LibrariesTest {
  private static final String INHERITED =
      """
      //*[local-name() = 'dependency']
         [not(ancestor::*[local-name() = 'dependencyManagement' or local-name() = 'plugin'])]
         [not(*[local-name() = 'scope'][. = 'test' or . = 'provided'])]
      /*[local-name() = 'artifactId']""";

  @ParameterizedTest
  @CsvSource({
    "reference, ''",
    "files, jackson-core protobuf-java",
    "ptx, ''",
    "harness, aircompressor commons-io jackson-core protobuf-java",
    "golden, aircompressor commons-io jackson-core protobuf-java",
    "simulator, ejml-ddense jackson-core",
    "runtime, aircompressor",
    "cuda-backend, jcuda jcuda-natives"
  })
  void eachModulePullsInOnlyItsOwnLibraries(String module, String libraries)
      throws XPathExpressionException {
    assertThat(String.join(" ", librariesOf(module))).isEqualTo(libraries);
  }

  private static Set<String> librariesOf(String module) throws XPathExpressionException {
    var libraries = new TreeSet<String>();
    for (Path folder : List.of(Checkout.ROOT, Checkout.ROOT.resolve(module))) {
      var pom = new InputSource(folder.resolve("pom.xml").toUri().toString());
      for (Node artifact :
          XPathFactory.newInstance()
              .newXPath()
              .evaluateExpression(INHERITED, pom, XPathNodes.class)) {
        String name = artifact.getTextContent();
        libraries.addAll(
            name.startsWith("assay-") ? librariesOf(name.replace("assay-", "")) : Set.of(name));
      }
    }
    return libraries;
  }
}
