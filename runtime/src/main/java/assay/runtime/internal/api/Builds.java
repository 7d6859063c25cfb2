package assay.runtime.internal.api;

import assay.runtime.internal.link.Guest;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Has nvcc and the linker make programs that can run here: with PTX, lines and the shared runtime.
 */
final class Builds {
  private static final String APPENDED = "NVCC_APPEND_FLAGS";
  private static final String STATIC_RUNTIME = "cudart_static";
  private static final Pattern TARGET =
      Pattern.compile("(?:-gencode|--generate-code)[ =]\"?arch=(compute_\\w+),\\W*code=(\\S+)");
  private static final Pattern SPLIT_TARGET =
      Pattern.compile(
          "(?:-arch|--gpu-architecture)[ =](compute_\\w+).* (?:-code|--gpu-code)[ =](\\S+)");

  private Builds() {}

  static void adjust(Call call) {
    Guest guest = call.guest;
    long[] pointers = guest.longs(call.word(1), call.int32(0));
    List<String> words = LongStream.of(pointers).mapToObj(guest::string).toList();
    if (call.word(2) != 0) {
      long name = guest.intern(APPENDED);
      long old = guest.call("getenv", name);
      String own = old == 0 ? "" : guest.string(old);
      int capability = call.specs.limits.computeCapability();
      String flags = own + " " + flagsFor(String.join(" ", words) + " " + own, capability);
      guest.call("setenv", name, guest.intern(flags), 1);
      return;
    }
    for (int i = 0; i < pointers.length; i++) {
      if (words.get(i).contains(STATIC_RUNTIME)) {
        String shared =
            words
                .get(i)
                .replaceFirst("^-lcudart_static$", "-lcudart")
                .replaceFirst("libcudart_static\\.a$", "libcudart.so");
        guest.putString(pointers[i], shared);
      }
    }
  }

  /** What nvcc's command line lacks. The linker sees to the runtime, whoever starts it. */
  static String flagsFor(String line, int capability) {
    var flags = new LinkedHashSet<String>();
    if (has(line, "-ptx|--ptx|-cubin|--cubin|-E|--preprocess|-M|-MM|--version|-V")) {
      return "";
    }
    flags.add(has(line, "-G|--device-debug") ? "-g" : "-g -lineinfo");
    Stream.of(TARGET, SPLIT_TARGET)
        .flatMap(pattern -> pattern.matcher(line).results())
        .filter(target -> !target.group(2).contains("compute_"))
        .forEach(target -> flags.add(withPtx(target.group(1))));
    if (has(line, "(-arch|--gpu-architecture)[ =](native|all|all-major)")) {
      flags.add(withPtx("compute_" + capability));
    }
    return String.join(" ", flags);
  }

  private static String withPtx(String architecture) {
    return "-gencode arch=%s,code=%1$s".formatted(architecture);
  }

  private static boolean has(String line, String option) {
    return Pattern.compile("(^| )(" + option + ")( |$)").matcher(line).find();
  }
}
