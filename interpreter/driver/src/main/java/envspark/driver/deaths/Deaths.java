package envspark.driver.deaths;

import org.apache.spark.SparkContext;

/** Finds why a worker or an executor has died. */
public final class Deaths {
  public void follow(SparkContext context) {}

  /** The cause and remedy of the failure with this report. Empty where nothing has died. */
  public String explain(String report) throws InterruptedException {
    return "";
  }
}
