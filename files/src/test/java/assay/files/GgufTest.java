package assay.files;

import static assay.files.Fixtures.assertRefused;
import static assay.files.Fixtures.summary;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GgufTest {
  @TempDir Path folder;

  /** A header of ints as u32, longs as u64, shorts as u16 and strings, padded to 4 KiB. */
  static byte[] gguf(Object... fields) {
    var bytes =
        ByteBuffer.allocate(4096)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put("GGUF".getBytes(StandardCharsets.US_ASCII));
    for (Object field : fields) {
      switch (field) {
        case Short u16 -> bytes.putShort(u16);
        case Integer u32 -> bytes.putInt(u32);
        case Long u64 -> bytes.putLong(u64);
        default ->
            bytes
                .putLong(field.toString().length())
                .put(field.toString().getBytes(StandardCharsets.US_ASCII));
      }
    }
    return bytes.array();
  }

  static byte[] sample() {
    return gguf(
        3,
        5L,
        2L,
        "nested",
        9,
        9,
        2L,
        8,
        1L,
        "token",
        12,
        1L,
        0L,
        "general.alignment",
        4,
        64,
        "a.weight",
        2,
        32L,
        2L,
        8,
        0L,
        "a.bias",
        1,
        2L,
        0,
        128L,
        "up_exps.weight",
        3,
        32L,
        1L,
        2L,
        39,
        192L,
        "ssm_conv1d.weight",
        2,
        4L,
        2L,
        0,
        256L,
        "b.weight",
        2,
        256L,
        1L,
        10,
        320L);
  }

  @Test
  void matricesAreListedInOrder() throws IOException {
    assertThat(summary(Files.write(folder.resolve("model.bin"), sample())))
        .containsExactly(
            "a.weight: q8_0, f32, 1x2x32, bias",
            "up_exps.weight: gguf-mxfp4, f32, 2x1x32",
            "b.weight: q2_k, f32, 1x1x256");
  }

  @Test
  void offsetsCountFromTheAlignmentAndMayPassFourGibibytes() throws IOException {
    Path file = write(3, 1L, 1L, "general.alignment", 4, 1024, "w", 2, 1L, 1L, 1, 5L << 30);
    Fixtures.writeAt(file, 1024 + (5L << 30), new byte[] {0, 0x3e});
    try (Model model = Model.open(file)) {
      assertThat(Fixtures.matmul(model).product().weights().dequantize(FloatType.F32).toFloats())
          .containsExactly(1.5f);
    }
  }

  @Test
  void shardsAreJoined() throws IOException {
    Path first =
        Files.write(
            folder.resolve("m-00001-of-00002.gguf"),
            gguf(3, 1L, 1L, "split.count", 2, (short) 2, "a", 2, 1L, 1L, 0, 0L));
    assertRefused(folder, "m-00002-of-00002.gguf", "missing");
    Files.write(folder.resolve("m-00002-of-00002.gguf"), gguf(3, 1L, 0L, "b", 2, 1L, 1L, 30, 0L));
    assertThat(summary(first))
        .containsExactly("a: dense f32, f32, 1x1x1", "b: dense bf16, f32, 1x1x1");
  }

  @Test
  void eachExpertHasItsBias() throws IOException {
    Path file =
        write(3, 2L, 0L, "up_exps.weight", 3, 1L, 3L, 2L, 0, 0L, "up_exps.bias", 2, 3L, 2L, 0, 32L);
    try (Model model = Model.open(file)) {
      assertThat(Fixtures.matmul(model).product().biases()).hasToString("f32 [2, 1, 3]");
    }
  }

  @Test
  void anUnknownTypeCostsOnlyTheProductsThatNeedIt() throws IOException {
    assertThat(summary(write(3, 2L, 0L, "w", 2, 32L, 1L, 200, 0L, "norm", 1, 32L, 200, 0L)))
        .containsExactly("w: unsupported, GGUF type 200 is unknown; a newer Assay may read it");
    assertThat(summary(write(3, 2L, 0L, "a.weight", 2, 1L, 3L, 0, 0L, "a.bias", 1, 3L, 200, 32L)))
        .singleElement()
        .asString()
        .contains("unsupported, its bias");
  }

  @Test
  void brokenFilesAreRefused() throws IOException {
    assertRefused(write(3, 1L << 60, 0L), "claims", "tensors");
    assertRefused(write(3, 0L, 1L, "k", 8, -1L), "key 'k'", "truncated");
    assertRefused(write(3, 0L, 1L, "k", 13), "unknown value type 13");
    assertRefused(write(3, 0L, 1L, "general.alignment", 4, 0), "power of two");
    assertRefused(write(3, 1L, 0L, "w", 2, 33L, 1L, 2, 0L), "not whole Q4_0 blocks");
    assertRefused(write(3, 1L, 0L, "w", 2, 32L, 1L, 2, 8L), "alignment");
    assertRefused(write(3, 1L, 0L, "w", 2, 256L, 999L, 10, 0L), "tensor 'w': truncated");
    Path bigEndian = write(3 << 24);
    assertThatThrownBy(() -> Model.open(bigEndian))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("big-endian");
  }

  private Path write(Object... fields) throws IOException {
    return Files.write(folder.resolve("model.gguf"), gguf(fields));
  }
}
