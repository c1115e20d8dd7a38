package envspark.driver;

import envspark.driver.cells.WriteGate;
import envspark.driver.sql.VariableCheck;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** What envspark adds to every SQL session, through {@code spark.sql.extensions}. */
public final class Extensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    WriteGate.addTo(extensions);
    VariableCheck.addTo(extensions);
    return BoxedUnit.UNIT;
  }
}
