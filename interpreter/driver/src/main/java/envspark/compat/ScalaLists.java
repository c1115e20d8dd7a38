package envspark.compat;

import java.util.ArrayList;
import java.util.List;

/** Calls those of Spark's methods whose return type differs between Scala 2.12 and 2.13. */
public final class ScalaLists {
  private ScalaLists() {}

  public static <T> List<T> returnedBy(Object owner, String method, Class<T> type) {
    try {
      scala.collection.Iterator<?> each =
          ((scala.collection.Iterable<?>) owner.getClass().getMethod(method).invoke(owner))
              .iterator();
      List<T> items = new ArrayList<>();
      while (each.hasNext()) {
        items.add(type.cast(each.next()));
      }
      return items;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Spark has no " + method, e);
    }
  }
}
