package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.Kernel;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Broken PTX gives a clear error or a finding, and never a crash or a hang. */
class MutatedPtxTest {
  private static final int MUTANTS = 100 * Integer.getInteger("assay.mutations", 40);
  private static final long SEED = Long.getLong("assay.seed", 0);
  private static final Pattern TOKEN = Pattern.compile("[%$\\w]+|\\.\\w+|\\S|\\n");
  private static final List<String> ODD_TOKENS =
      List.of(
          "0",
          "-1",
          "2147483648",
          "9223372036854775807",
          "0xffffffffffffffff",
          "99999999999999999999",
          "1e400",
          "0f7fc00000",
          "_",
          "{",
          "}",
          "[",
          "]",
          "(",
          ")",
          "|",
          "!",
          "@",
          ";",
          ",",
          "\"",
          "/*",
          "<",
          ".v4",
          ".pred",
          ".b128",
          ".param",
          ".local",
          ".extern",
          "%tid.w",
          "%clock",
          "é",
          "\0");

  private static final String CALLS =
      """
      .const .u32 table[2][2] = {{1, 2}, {3}};
      .func (.param .b32 r) twice(.param .align 8 .b8 a[12], .reg .u32 n) {
        .reg .v2 .b32 v; .local .align 8 .b8 depot[16];
        ld.param.v2.b32 v, [a]; st.local.v2.b32 [depot], v; add.u32 v.x, v.y, n; st.param.b32 [r], v.x; ret;
      }
      .global .u64 pointers[] = {twice, generic(table) + 4};
      .extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
      .global .b8 format[] = {37, 100, 37, 103, 0};
      """;
  private static final String CALLER =
      """
      { .param .align 8 .b8 a[12]; .param .b32 r; st.param.b64 [a], 5; ld.global.u64 %d0, [pointers];
        kind: .callprototype (.param .b32 _) _ (.param .b8 _[12]); call (r), %d0, (a, %t), kind;
        ld.param.b32 %r0, [r]; }
      { .param .b64 f; .param .b32 r; st.param.b64 [f], format; call (r), vprintf, (f, %in); }
      list: .branchtargets A, B; and.b32 %r1, %t, 1; brx.idx %r1, list;
      A: vadd4.u32.u32.u32 %r0.b10, %r0.b3210, %t, %t; B: mov.b32 {%h0, _}, %r0;
      bar.red.popc.u32 %r2, 0, 64, !%p0; match.all.sync.b32 %r3|%p1, %r0, -1; elect.sync _|%p2, -1;
      ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r4, %r5}, [s];
      """;

  @Test
  void everyMutantEndsCleanly() {
    List<String> seeds = seeds();
    var outcomes = new TreeMap<String, Integer>();
    for (int seed = 0; seed < MUTANTS; seed++) {
      var random = new SplittableRandom((SEED << Integer.SIZE) + seed);
      String mutant = seeds.get(seed % 4 == 0 ? 0 : random.nextInt(seeds.size()));
      for (int i = random.nextInt(2); i >= 0; i--) {
        mutant = mutate(mutant, random);
      }
      try {
        outcomes.merge(outcome(mutant), 1, Integer::sum);
      } catch (RuntimeException e) {
        throw new AssertionError("mutant " + seed + ":\n" + mutant, e);
      }
    }
    assertThat(outcomes).containsOnlyKeys("bad input", "unsupported", "sound", "faulty");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{", "(", "-", "~"})
  void deepNestingIsRefused(String opener) {
    String body = (opener.equals("{") ? "" : "mov.u32 %r0, ") + opener.repeat(100_000);
    assertThatThrownBy(() -> new Rig().kernel(body))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("too deeply");
  }

  @Test
  void aHugeRangeOfRegistersCostsNothing() {
    String body =
        ".reg .b32 %x<2000000000>; mov.u32 %x999999999, 3; st.global.u32 [%out], %x999999999;";
    assertThat(new Rig().outputs("", body, 1)).containsExactly(3);
  }

  /** A handwritten module, and each of the checks' kernels as a module of its own. */
  private static List<String> seeds() {
    String[] parts =
        Rig.resource("checks/checks-O3")
            .replaceAll("(?m)^\\.file.*\n", "")
            .split("(?=\\.visible \\.entry)", -1);
    var seeds = new ArrayList<>(List.of(Rig.module(CALLS, CALLER)));
    for (int i = 1; i < parts.length; i++) {
      seeds.add(
          parts[0]
              + parts[i]
                  .replaceFirst("entry \\w+", "entry k")
                  .replaceAll("(?m)^\\.loc .*\n(?!ret)", ""));
    }
    return seeds;
  }

  private static String mutate(String text, SplittableRandom random) {
    List<int[]> tokens =
        TOKEN.matcher(text).results().map(m -> new int[] {m.start(), m.end()}).toList();
    if (tokens.isEmpty()) {
      return text;
    }
    int[] at = tokens.get(random.nextInt(tokens.size()));
    String old = text.substring(at[0], at[1]);
    String other = "";
    // A token of the same sort more often leaves a kernel that runs.
    for (int tries = random.nextInt(60);
        tries >= 0 && !other.startsWith(old.substring(0, 1));
        tries--) {
      int[] from = tokens.get(random.nextInt(tokens.size()));
      other = text.substring(from[0], from[1]);
    }
    String before = text.substring(0, at[0]);
    String after = text.substring(at[1]);
    return switch (random.nextInt(12)) {
      case 0 -> before;
      case 1 -> before + after;
      case 2 -> before + old + " " + other + after;
      case 3, 4, 5 -> before + ODD_TOKENS.get(random.nextInt(ODD_TOKENS.size())) + after;
      case 6 ->
          text.substring(0, before.lastIndexOf('\n') + 1)
              + after.substring(after.indexOf('\n') + 1);
      default -> before + other + after;
    };
  }

  private static String outcome(String ptx) {
    var rig = new Rig();
    try {
      Kernel kernel = rig.device.load("mutant.ptx", ptx).kernel("k");
      RunReport report =
          rig.device.run(kernel, rig.launch(2, 64, 0), RunOptions.DEFAULT.withStepBudget(20_000));
      if (!report.findings().isEmpty()) {
        return "faulty";
      }
      Runnable launch = () -> rig.device.launch(kernel, rig.launch(2, 64, 0));
      assertThat(rig.device.estimate(launch, false).microseconds()).isPositive().isFinite();
      return "sound";
    } catch (BadInputException e) {
      assertThat(e.getMessage()).containsAnyOf("mutant.ptx", "argument");
      return "bad input";
    } catch (CannotCheckException e) {
      assertThat(e.getMessage()).matches("(?s)(mutant.ptx|cannot estimate k).*");
      return "unsupported";
    }
  }
}
