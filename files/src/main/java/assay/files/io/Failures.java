package assay.files.io;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.support.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Builds the one message that a failure gets: the file, the place, the cause. */
public final class Failures {
  private Failures() {}

  /** Runs {@code work}, and puts {@code place} before the message of a failure. */
  public static <T extends @Nullable Object> T at(Object place, Supplier<T> work) {
    try {
      return work.get();
    } catch (BadInputException e) {
      throw new BadInputException(Text.printable(place + ": " + e.getMessage()), e);
    } catch (CannotCheckException e) {
      throw new CannotCheckException(Text.printable(place + ": " + e.getMessage()), e);
    }
  }

  public static void check(Object place, Runnable work) {
    at(
        place,
        () -> {
          work.run();
          return true;
        });
  }

  public static BadInputException bad(Object place, String cause) {
    return new BadInputException(Text.printable(place + ": " + cause));
  }

  /** The cause alone, since the JDK's messages are often just the path. */
  public static BadInputException of(IOException failure) {
    String cause =
        switch (failure) {
          case NoSuchFileException _ -> "no such file or folder";
          case AccessDeniedException _ -> "permission denied";
          case FileAlreadyExistsException e -> e.getFile() + " is in the way";
          case FileSystemException e when e.getReason() != null -> e.getReason();
          default -> String.valueOf(failure.getMessage());
        };
    return new BadInputException(cause, failure);
  }
}
