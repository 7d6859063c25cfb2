package assay.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.io.OutputFile;
import assay.reference.BadInputException;
import assay.reference.support.WholeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputFileTest {
  @TempDir Path folder;

  @Test
  void failedWriteLeavesTheOldFileAndNothingElse() {
    Path file = folder.resolve("new/out.txt");
    OutputFile.writeString(file, "old");
    WholeFile.Content full =
        out -> {
          out.write(new byte[100_000]);
          throw new IOException("No space left on device");
        };
    assertThatThrownBy(() -> OutputFile.write(file, full))
        .isInstanceOf(BadInputException.class)
        .hasMessage("cannot write " + file + ": No space left on device");
    assertThat(file).hasContent("old");
    assertThat(file.getParent().toFile().list()).containsExactly("out.txt");
  }

  @Test
  void aPrivateFileStaysPrivate() throws IOException {
    Path file = Files.writeString(folder.resolve("secret"), "old");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    OutputFile.writeString(file, "new");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
  }

  @Test
  void linksAreWrittenThrough() throws IOException {
    Path target = Files.writeString(folder.resolve("target"), "old");
    OutputFile.writeString(Files.createSymbolicLink(folder.resolve("link"), target), "new");
    assertThat(target).hasContent("new");
  }
}
