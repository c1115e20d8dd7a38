package envspark.driver.kerberos;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.hadoop.hdfs.security.token.delegation.DelegationTokenIdentifier;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.token.Token;
import org.junit.jupiter.api.Test;

class TokenLifeTest {
  private static final long HOUR = 3_600_000;
  private static final long DAY = 24 * HOUR;
  private static final long WEEK = 7 * DAY;

  /** Issued at the time 0. */
  private static Token<?> token(String extender, long lastDate) {
    DelegationTokenIdentifier content =
        new DelegationTokenIdentifier(new Text("alice"), new Text(extender), null);
    content.setMaxDate(lastDate);
    return new Token<>(content.getBytes(), new byte[0], content.getKind(), new Text("hdfs"));
  }

  @Test
  void aTokenThatYarnExtendsIsKeptWhileItOutlastsANewOne() {
    TokenLife life = TokenLife.ofFirst(token("yarn", WEEK), "alice", 0, DAY);

    assertThat(life.end).isEqualTo(WEEK);
    assertThat(life.isDue(6 * DAY)).isFalse();
    assertThat(life.isDue(6 * DAY + 3 * HOUR)).isTrue();
    assertThat(life.isNearItsEnd(WEEK - 7 * HOUR)).isFalse();
    assertThat(life.isNearItsEnd(WEEK - 6 * HOUR)).isTrue();
  }

  @Test
  void anyOtherLastsOneInterval() {
    assertThat(TokenLife.ofFirst(token("", WEEK), "alice", 0, DAY).end).isEqualTo(DAY);
    assertThat(TokenLife.ofFirst(token("alice", WEEK), "alice", 0, DAY).end).isEqualTo(DAY);

    TokenLife later = TokenLife.ofLater(token("yarn", WEEK), 0, DAY);
    assertThat(later.end).isEqualTo(DAY);
    assertThat(later.isDue(2 * HOUR)).isFalse();
    assertThat(later.isDue(3 * HOUR)).isTrue();
  }

  @Test
  void itsLastDateMayComeBeforeTheIntervalEnds() {
    assertThat(TokenLife.ofLater(token("yarn", HOUR), 0, DAY).end).isEqualTo(HOUR);
  }

  @Test
  void oneOfAnUnknownKindLastsAnIntervalFromNow() {
    Token<?> unknown = new Token<>(new byte[1], new byte[0], new Text("OTHER"), new Text("other"));

    assertThat(TokenLife.ofFirst(unknown, "alice", HOUR, DAY).end).isEqualTo(HOUR + DAY);
  }
}
