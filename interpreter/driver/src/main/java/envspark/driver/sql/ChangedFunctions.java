package envspark.driver.sql;

import envspark.compat.ScalaLists;
import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.spark.Dependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.python.PythonBroadcast;
import org.apache.spark.api.python.PythonRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;

/**
 * Tells whether a plan or an RDD runs a Python or R function that a change has touched. Where that
 * cannot be seen, it counts as touched.
 */
final class ChangedFunctions {
  /** A larger broadcast variable is not searched for names. */
  private static final long MOST_BROADCAST_BYTES = 64 << 20;

  private final ToDriver.DropResults change;

  ChangedFunctions(ToDriver.DropResults change) {
    this.change = change;
  }

  /**
   * Plans and expressions are Scala's case classes, so one walk finds the functions in them all.
   */
  boolean areIn(Object planOrRdd) throws ReflectiveOperationException, IOException {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> todo = new ArrayDeque<>(Collections.singleton(planOrRdd));
    while (!todo.isEmpty()) {
      Object part = todo.pop();
      if (!seen.add(part)) {
        continue;
      }
      if (part.getClass().getName().matches(".*\\.(Simple)?PythonFunction")
          ? isChanged(part)
          : hidesChangedFunction(part)) {
        return true;
      }
      partsOf(part).stream().filter(inner -> inner != null).forEach(todo::push);
    }
    return false;
  }

  private static List<Object> partsOf(Object whole) throws ReflectiveOperationException {
    List<Object> parts = new ArrayList<>();
    if (whole instanceof RDD) {
      for (Dependency<?> parent : ScalaLists.returnedBy(whole, "dependencies", Dependency.class)) {
        parts.add(parent.rdd());
      }
      if (whole instanceof PythonRDD) {
        parts.add(StaleResults.field(PythonRDD.class, whole, "func"));
      }
    } else if (!(whole instanceof LocalRelation)
        && !whole.getClass().getName().endsWith("PythonFunction")) {
      scala.collection.Iterator<?> each =
          whole instanceof scala.collection.Iterable
              ? ((scala.collection.Iterable<?>) whole).iterator()
              : whole instanceof scala.Product ? ((scala.Product) whole).productIterator() : null;
      while (each != null && each.hasNext()) {
        parts.add(each.next());
      }
    }
    return parts;
  }

  /** For the parts whose functions are out of reach. An RDD of a query has its operator's name. */
  private boolean hidesChangedFunction(Object part) {
    String type = part.getClass().getName();
    String scope =
        part instanceof RDD && ((RDD<?>) part).scope().isDefined()
            ? ((RDD<?>) part).scope().get().name()
            : "";
    if (type.matches("sparklyr\\..*|.*\\.RRDD|.*InR(WithArrow)?")
        || scope.matches(".*InR(WithArrow)?")) {
      return change.allR;
    }
    return type.matches(".*\\.(ScriptTransformation|PipedRDD|PythonTable)")
        || (scope.matches(".*(EvalPython|InPandas|InArrow|Script).*") && !change.allR);
  }

  private boolean isChanged(Object function) throws ReflectiveOperationException, IOException {
    List<String> names = new ArrayList<>(change.packages);
    names.addAll(change.projectModules);
    names.addAll(change.projectNames);
    if (change.allPython || names.isEmpty()) {
      return change.allPython;
    }
    Set<String> found = new HashSet<>(Pickles.namesIn(commandOf(function), names));
    for (Object variable :
        (List<?>) function.getClass().getMethod("broadcastVars").invoke(function)) {
      Broadcast<?> broadcast = (Broadcast<?>) variable;
      File file =
          broadcast.isValid() ? new File(((PythonBroadcast) broadcast.value()).path()) : null;
      if (file == null
          || !file.isFile()
          || file.length() > MOST_BROADCAST_BYTES
          || SparkEnv.get().serializerManager().encryptionEnabled()) {
        return true;
      }
      found.addAll(Pickles.namesIn(Files.readAllBytes(file.toPath()), names));
    }
    return !Collections.disjoint(found, change.packages)
        || !(Collections.disjoint(found, change.projectModules)
            || Collections.disjoint(found, change.projectNames));
  }

  /** The pickle of a {@code PythonFunction}. */
  static byte[] commandOf(Object function) {
    List<Byte> command = ScalaLists.returnedBy(function, "command", Byte.class);
    byte[] bytes = new byte[command.size()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = command.get(i);
    }
    return bytes;
  }
}
