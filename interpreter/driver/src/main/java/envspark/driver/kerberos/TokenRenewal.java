package envspark.driver.kerberos;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.Capability;
import envspark.compat.DelegationTokens;
import envspark.driver.support.Failures;
import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Replies;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the tokens of an application that has no keytab, for as long as there is a ticket.
 *
 * <p>Spark's {@code spark.kerberos.renewal.credentials=ccache} is not used for this. It does
 * nothing for a proxy user, waits an hour after a failure, and trades a token that has days left
 * for one that has one day (see {@link TokenLife}).
 */
public final class TokenRenewal {
  private static final long LONGEST_PAUSE = TimeUnit.MINUTES.toMillis(1);
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm z", Locale.ROOT);
  private static final String KEYTAB =
      " For work that outlasts a ticket, set spark.kerberos.principal and spark.kerberos.keytab.";

  private static volatile @Nullable TokenRenewal running;

  private final SparkContext context;
  private final UserGroupInformation user = UserGroupInformation.getCurrentUser();
  private final long interval;

  /** Of the tokens that the application has, by the service that each is for. */
  @GuardedBy("this")
  private final Map<Text, TokenLife> lives = new HashMap<>();

  private TokenRenewal(SparkContext context) throws IOException {
    this.context = context;
    interval =
        context
            .hadoopConfiguration()
            .getLong("dfs.namenode.delegation.token.renew-interval", TimeUnit.DAYS.toMillis(1));
    long now = System.currentTimeMillis();
    // A site may have Spark replace the first tokens, long before YARN would let them end.
    boolean kept =
        !context.getConf().get("spark.kerberos.renewal.credentials", "").equals("ccache");
    for (Map.Entry<Text, Token<?>> token : tokensOf(user.getCredentials()).entrySet()) {
      lives.put(
          token.getKey(),
          kept
              ? TokenLife.ofFirst(token.getValue(), user.getShortUserName(), now, interval)
              : TokenLife.ofLater(token.getValue(), now, interval));
    }
  }

  /** Does nothing without Kerberos, or where Spark renews the tokens from a keytab. */
  public static void start(SparkContext context) throws IOException {
    if (UserGroupInformation.isSecurityEnabled()
        && !context.isLocal()
        && !context.getConf().contains("spark.kerberos.keytab")) {
      TokenRenewal renewal = new TokenRenewal(context);
      running = renewal;
      Threads.daemon(renewal::watch);
    }
  }

  /** For the session, which asks before a cell once it has heard that tokens are expiring. */
  public static Replies.Tokens renewNow() {
    TokenRenewal renewal = running;
    return renewal == null ? new Replies.Tokens("", false) : renewal.renew();
  }

  private void watch() {
    try {
      while (!context.isStopped()) {
        Thread.sleep(pause());
        if (!renew().problem.isEmpty()) {
          Wire.event(new FromDriver.TokensExpiring());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Short enough to notice the last quarter of the shortest token. */
  private synchronized long pause() {
    return lives.values().stream().map(life -> life.span / 8 + 1).reduce(LONGEST_PAUSE, Math::min);
  }

  private synchronized Replies.Tokens renew() {
    long now = System.currentTimeMillis();
    String obstacle = lives.values().stream().anyMatch(life -> life.isDue(now)) ? replace(now) : "";
    Optional<Map.Entry<Text, TokenLife>> ending =
        lives.entrySet().stream()
            .filter(token -> token.getValue().isNearItsEnd(now))
            .min(Comparator.comparingLong(token -> token.getValue().end));
    if (!ending.isPresent()) {
      return new Replies.Tokens("", false);
    }
    long end = ending.get().getValue().end;
    return new Replies.Tokens(
        "the application's Kerberos token for "
            + ending.get().getKey()
            + (end <= now ? " expired at " : " expires at ")
            + TIME.format(Instant.ofEpochMilli(end).atZone(ZoneId.systemDefault()))
            + ", and "
            + obstacle
            + KEYTAB,
        end <= now);
  }

  /** Returns what stood in the way if a token is not replaced, with the remedy. */
  @GuardedBy("this")
  private String replace(long now) {
    if (!Capability.RENEW_TOKENS.isAvailable()) {
      return "with this Spark it cannot be renewed. Once it has expired, run kinit, and then 'restart' in a session cell.";
    }
    UserGroupInformation fresh;
    try {
      fresh = Tickets.loginAnew(user);
    } catch (IOException e) {
      return user.getRealUser() == null
          ? "there is no ticket to renew it with. Run kinit, and the application goes on."
          : "the server has no ticket to renew it with. Have its admin run kinit, and the application goes on.";
    }
    try {
      adopt(fetchAs(fresh), now);
      return "the service gave no new one. Run 'logs' in a session cell to see why.";
    } catch (Exception e) { // Scala throws checked exceptions unannounced.
      System.err.println("The Kerberos tokens were not renewed: " + e);
      return "it could not be renewed: " + Failures.describe(e).message + "\n";
    }
  }

  private Credentials fetchAs(UserGroupInformation fresh) throws IOException {
    try {
      return fresh.doAs((PrivilegedAction<Credentials>) () -> DelegationTokens.fetch(context));
    } finally {
      FileSystem.closeAllForUGI(fresh);
    }
  }

  @GuardedBy("this")
  private void adopt(Credentials fetched, long now) {
    Credentials all = user.getCredentials();
    Map<Text, TokenLife> replaced = new HashMap<>();
    for (Map.Entry<Text, Token<?>> token : tokensOf(fetched).entrySet()) {
      TokenLife old = lives.get(token.getKey());
      if (old == null || old.isDue(now)) {
        all.addToken(token.getKey(), token.getValue());
        replaced.put(token.getKey(), TokenLife.ofLater(token.getValue(), now, interval));
      }
    }
    DelegationTokens.distribute(context, all);
    // Spark does this too, but perhaps only after the waiting cell has begun.
    user.addCredentials(all);
    lives.putAll(replaced);
  }

  private static Map<Text, Token<?>> tokensOf(Credentials credentials) {
    return new HashMap<>(credentials.getTokenMap());
  }
}
