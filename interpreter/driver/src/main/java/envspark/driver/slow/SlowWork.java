package envspark.driver.slow;

import envspark.launch.protocol.Replies;
import java.util.Collections;
import java.util.List;
import org.apache.spark.SparkContext;

/** Finds what has cost a cell real time. */
public final class SlowWork {
  public void follow(SparkContext context) {}

  public void beginCell(long number) {}

  public List<Replies.Note> takeNotes() throws InterruptedException {
    return Collections.emptyList();
  }
}
