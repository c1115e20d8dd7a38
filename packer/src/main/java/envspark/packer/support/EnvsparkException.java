package envspark.packer.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.util.regex.Pattern;

/** A fault that the user can fix. The message names cause and remedy, and is shown as it is. */
public class EnvsparkException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * Messages quote causes from other programs, which may or may not end in a full stop, and then
   * end their own sentence. This finds the first of the two stops, but not those of a path.
   */
  private static final Pattern CAUSES_OWN_STOP =
      Pattern.compile("(?m)(?<=[\\w)\\]'\"`])\\.(?=\\)?\\.( [A-Z]|$))");

  public EnvsparkException(String message) {
    super(tidy(message));
  }

  public EnvsparkException(String message, Throwable cause) {
    super(tidy(message), cause);
  }

  private static String tidy(String message) {
    return CAUSES_OWN_STOP.matcher(Credentials.redact(message)).replaceAll("");
  }

  /** What to tell a user about any failure, with no stack trace. That goes to {@link Traces}. */
  public static String explain(Throwable failure) {
    boolean foreseen =
        failure instanceof EnvsparkException || failure instanceof InterruptedException;
    String where = Traces.keep(failure, !foreseen);
    boolean explains =
        foreseen
            || failure instanceof IOException
            || failure instanceof UncheckedIOException
            || failure instanceof InvalidPathException;
    return explains
        ? cause(failure)
        : ("envspark met an unexpected error: " + cause(failure) + "\n" + where).strip();
  }

  private static String cause(Throwable failure) {
    if (String.valueOf(failure.getMessage())
        .matches("(?s).*(No space left on device|Disk quota exceeded).*")) {
      return Credentials.redact(
          failure.getMessage()
              + "\nFree some space, as with 'envspark cache prune', or set "
              + EnvsparkVariables.CACHE_DIR
              + " to a larger disk.");
    }
    if (failure instanceof EnvsparkException) {
      return String.valueOf(failure.getMessage());
    }
    if (failure instanceof UncheckedIOException && failure.getCause() != null) {
      return cause(failure.getCause());
    }
    if (failure instanceof InvalidPathException
        && !Locales.canSpell(((InvalidPathException) failure).getInput())) {
      return "The path "
          + ((InvalidPathException) failure).getInput()
          + " has letters that this process's locale lacks. "
          + Locales.REMEDY;
    }
    // These carry only a path as their message.
    if (failure instanceof NoSuchFileException) {
      return failure.getMessage() + " does not exist. Check the path.";
    }
    if (failure instanceof AccessDeniedException) {
      return "Permission to " + failure.getMessage() + " is denied. Check its owner and mode.";
    }
    boolean plain = failure instanceof IOException && failure.getMessage() != null;
    return Credentials.redact(plain ? String.valueOf(failure.getMessage()) : failure.toString());
  }
}
