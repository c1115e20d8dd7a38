package envspark.driver.repl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.compat.PublicApi;
import envspark.launch.protocol.value.Value;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SharedValuesTest {
  private final Random random = new Random(1);

  private static Object roundTrip(Object value) throws Exception {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    SharedValues.toValue(value).write(file);
    return SharedValues.toScala(Value.read(ByteBuffer.wrap(file.toByteArray())), 0);
  }

  private Object generate(int kind, int depth) {
    Instant time = Instant.ofEpochSecond(random.nextInt(), 1000L * random.nextInt(1_000_000));
    return switch (kind) {
      case 0 -> null;
      case 1 -> random.nextBoolean();
      case 2 -> random.nextInt();
      case 3 -> random.nextLong();
      case 4 -> random.nextGaussian();
      case 5 -> "é\uD83D\uDE00" + random.nextInt();
      case 6 -> new BigInteger(100, random).negate();
      case 7 -> BigDecimal.valueOf(random.nextLong(), random.nextInt(30));
      case 8 -> LocalDate.ofEpochDay(random.nextInt(-700_000, 700_000));
      case 9 -> time;
      case 10 -> LocalDateTime.ofInstant(time, ZoneOffset.UTC);
      case 11 -> Duration.between(Instant.EPOCH, time);
      default -> {
        int alike = random.nextInt(24);
        List<Object> items = new ArrayList<>();
        Map<Object, Object> entries = new HashMap<>();
        for (int left = random.nextInt(5); left > 0; left--) {
          Object item =
              generate(alike < 12 ? alike : random.nextInt(depth < 3 ? 15 : 12), depth + 1);
          items.add(item);
          entries.put(generate(random.nextBoolean() ? 2 : 5, depth), item);
        }
        yield kind == 12 ? PublicApi.scalaMap(entries) : PublicApi.scalaList(items);
      }
    };
  }

  @Test
  void generatedValuesComeBackEqual() throws Exception {
    for (int i = 0; i < 2000; i++) {
      Object value = generate(random.nextInt(20), 0);
      assertThat(roundTrip(value)).isEqualTo(value);
    }
  }

  @Test
  void arraysAndTuplesBecomeListsAndOptionsTheirContent() throws Exception {
    Object list = PublicApi.scalaList(List.of(1, 2));
    assertThat(roundTrip(new int[] {1, 2})).isEqualTo(list);
    assertThat(roundTrip(new scala.Tuple2<>(1, scala.Option.apply(2)))).isEqualTo(list);
    assertThat(roundTrip(scala.Option.empty())).isNull();
  }

  @Test
  void whatWouldLoseSomethingIsRefused() {
    assertThatThrownBy(() -> roundTrip(List.of(Instant.ofEpochSecond(0, 1))))
        .hasMessageContaining("nanoseconds");
    assertThatThrownBy(() -> roundTrip(Map.of("a", random))).hasMessageContaining("type Random");
  }
}
