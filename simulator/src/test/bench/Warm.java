import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;

/**
 * For {@code scripts/bench-simulator --warm}: runs a command of any version of Assay three times in
 * one JVM. It prints the last run's output, and as the last line of stderr its seconds and CPU
 * seconds.
 */
final class Warm {
  public static void main(String[] args) throws ReflectiveOperationException {
    open(Class.forName("assay.cli.VectorModule").getDeclaredMethod("load")).invoke(null);
    run(args);
    run(args);
    double cpu = cpuSeconds();
    long start = System.nanoTime();
    String output = run(args);
    System.err.println((System.nanoTime() - start) / 1e9 + " " + (cpuSeconds() - cpu));
    System.out.print(output);
    System.exit(0);
  }

  private static String run(String[] args) throws ReflectiveOperationException {
    for (Method method : Class.forName("assay.cli.Assay").getDeclaredMethods()) {
      if (method.getName().equals("run")) {
        var output = new StringWriter();
        Object terminal =
            open(method.getParameterTypes()[0].getDeclaredConstructor(
                    PrintWriter.class, PrintWriter.class, boolean.class))
                .newInstance(new PrintWriter(output), new PrintWriter(System.err), false);
        if ((int) open(method).invoke(null, terminal, args) != 0) {
          throw new IllegalStateException("the command failed: " + output);
        }
        return output.toString();
      }
    }
    throw new NoSuchMethodException("Assay.run");
  }

  private static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }

  private static <T extends AccessibleObject> T open(T member) {
    member.setAccessible(true);
    return member;
  }
}
