package envspark.driver.streams;

import envspark.launch.protocol.Replies;
import java.util.Collections;
import java.util.List;
import org.apache.spark.SparkContext;

/** Remembers the streaming queries that have died, until a cell has reported them. */
public final class DeadStreams {
  public void follow(SparkContext context) {}

  public List<Replies.Note> takeNotes() throws InterruptedException {
    return Collections.emptyList();
  }

  public void forget() {}
}
