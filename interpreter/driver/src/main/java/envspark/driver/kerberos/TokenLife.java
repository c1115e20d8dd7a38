package envspark.driver.kerberos;

import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.delegation.AbstractDelegationTokenIdentifier;

/**
 * When a token ends, and when it is worth replacing. Times are in milliseconds.
 *
 * <p>A token lapses after an interval, usually a day, unless someone extends it. YARN extends those
 * that an application starts with, up to a last date, usually a week on. Nobody extends the ones
 * that replace them, so replacing a first token early would shorten the application's life.
 */
final class TokenLife {
  final long end;

  /** How long a new token of this kind would last. */
  final long span;

  private TokenLife(long end, long span) {
    this.end = end;
    this.span = span;
  }

  /** For a token that YARN got with the application. */
  static TokenLife ofFirst(Token<?> token, String user, long now, long interval) {
    TokenLife alone = ofLater(token, now, interval);
    // A token names who may extend it. If that is nobody or its own user, it is not YARN.
    return contentOf(token)
        .filter(content -> !Arrays.asList("", user).contains(content.getRenewer().toString()))
        .map(content -> new TokenLife(content.getMaxDate(), alone.span))
        .orElse(alone);
  }

  /**
   * For a token that nobody extends. One whose dates cannot be read counts as issued {@code now}.
   */
  static TokenLife ofLater(Token<?> token, long now, long interval) {
    Optional<AbstractDelegationTokenIdentifier> content = contentOf(token);
    long issued = content.map(AbstractDelegationTokenIdentifier::getIssueDate).orElse(now);
    long span =
        content.map(dates -> Math.min(interval, dates.getMaxDate() - issued)).orElse(interval);
    return new TokenLife(issued + span, span);
  }

  private static Optional<AbstractDelegationTokenIdentifier> contentOf(Token<?> token) {
    try {
      return Optional.ofNullable(token.decodeIdentifier())
          .filter(AbstractDelegationTokenIdentifier.class::isInstance)
          .map(AbstractDelegationTokenIdentifier.class::cast);
    } catch (IOException | RuntimeException unreadable) {
      return Optional.empty();
    }
  }

  /** As soon as a new one would last clearly longer, since the ticket may be gone later. */
  boolean isDue(long now) {
    return now + span >= end + span / 8;
  }

  /** Whether the user should hear of it. */
  boolean isNearItsEnd(long now) {
    return now >= end - span / 4;
  }
}
