package envspark.compat;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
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
import org.jspecify.annotations.Nullable;

/** Finds the Python and R functions that a plan or an RDD runs. */
public final class PlanFunctions {
  private static final Field RDD_FUNCTION = Reflection.field(PythonRDD.class, "func", Object.class);

  /** This is a class in Spark 3.3, and an interface later. */
  private static final Class<?> PYTHON_FUNCTION = RDD_FUNCTION.getType();

  private static final Method PICKLE = Reflection.method(PYTHON_FUNCTION, "command", 0);
  private static final Method BROADCASTS = Reflection.method(PYTHON_FUNCTION, "broadcastVars", 0);
  private static final Method PARENTS = Reflection.method(RDD.class, "dependencies", 0);

  private PlanFunctions() {}

  /** Says which functions are looked for. */
  public interface Test {
    /** A broadcast variable's file is null if it cannot be read. */
    boolean python(byte[] pickle, List<@Nullable File> broadcasts) throws IOException;

    /** This is for a Python function that is out of reach, as in the RDD of a query. */
    boolean unknownPython();

    boolean anyR();
  }

  /** Plans and expressions are Scala's case classes, so one walk goes through them all. */
  static boolean anyIn(Object planOrRdd, Test test) throws IOException {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> todo = new ArrayDeque<>(Collections.singleton(planOrRdd));
    while (!todo.isEmpty()) {
      Object part = todo.pop();
      if (!seen.add(part)) {
        continue;
      }
      if (PYTHON_FUNCTION.isInstance(part)) {
        if (test.python(pickleOf(part), broadcastsOf(part))) {
          return true;
        }
      } else if (hidesFunction(part, test)) {
        return true;
      } else {
        partsOf(part).stream().filter(inner -> inner != null).forEach(todo::push);
      }
    }
    return false;
  }

  static byte[] pickleOf(Object function) {
    List<Byte> command = ScalaValues.toList(Reflection.call(PICKLE, function));
    byte[] bytes = new byte[command.size()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = command.get(i);
    }
    return bytes;
  }

  private static List<@Nullable File> broadcastsOf(Object function) {
    List<@Nullable File> files = new ArrayList<>();
    for (Object variable : (List<?>) Reflection.call(BROADCASTS, function)) {
      Broadcast<?> broadcast = (Broadcast<?>) variable;
      boolean readable =
          broadcast.isValid() && !SparkEnv.get().serializerManager().encryptionEnabled();
      files.add(readable ? new File(((PythonBroadcast) broadcast.value()).path()) : null);
    }
    return files;
  }

  private static List<Object> partsOf(Object whole) {
    List<Object> parts = new ArrayList<>();
    if (whole instanceof RDD) {
      for (Dependency<?> parent :
          ScalaValues.<Dependency<?>>toList(Reflection.call(PARENTS, whole))) {
        parts.add(parent.rdd());
      }
      if (whole instanceof PythonRDD) {
        parts.add(Reflection.value(RDD_FUNCTION, whole));
      }
    } else if (whole instanceof scala.collection.Iterable) {
      parts.addAll(ScalaValues.toList(whole));
    } else if (whole instanceof scala.Product && !(whole instanceof LocalRelation)) {
      scala.collection.Iterator<?> each = ((scala.Product) whole).productIterator();
      while (each.hasNext()) {
        parts.add(each.next());
      }
    }
    return parts;
  }

  /** Such parts are known only by their names. The RDD of a query has its operator's. */
  private static boolean hidesFunction(Object part, Test test) {
    String type = part.getClass().getName();
    String scope =
        part instanceof RDD && ((RDD<?>) part).scope().isDefined()
            ? ((RDD<?>) part).scope().get().name()
            : "";
    if (type.matches("sparklyr\\..*|.*\\.RRDD|.*InR(WithArrow)?")
        || scope.matches(".*InR(WithArrow)?")) {
      return test.anyR();
    }
    // A script may be in any language.
    return type.matches(".*\\.(ScriptTransformation|PipedRDD|PythonTable)")
        || (scope.matches(".*(EvalPython|InPandas|InArrow|Script).*") && test.unknownPython());
  }
}
