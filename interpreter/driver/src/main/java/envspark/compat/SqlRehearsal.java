package envspark.compat;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry$;
import org.apache.spark.sql.catalyst.catalog.InMemoryCatalog;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.SparkOptimizer;
import org.apache.spark.sql.execution.SparkSqlParser;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Tuple2;
import scala.runtime.AbstractFunction0;

/**
 * Takes statements through a parser, an analyser, an optimiser and a code generator of its own, and
 * runs none. The JVM has then loaded and linked their code. An executor needs only the generator.
 *
 * <p>It uses no session. Even a new one would make the state that all sessions share, which copies
 * the settings of that moment, and it would run the site's extensions.
 */
public final class SqlRehearsal {
  private static final Method GENERATE = Reflection.method(UnsafeProjection.class, "create", 2);

  /** Large classes that need a session to run. They are only linked, where this Spark has them. */
  private static final List<String> LINKED =
      Arrays.asList(
          "Dataset",
          "classic.Dataset",
          "functions",
          "functions$",
          "internal.SharedState",
          "internal.SessionStateBuilder",
          "execution.QueryExecution",
          "execution.SQLExecution$",
          "execution.SparkPlanner",
          "execution.SparkStrategies$BasicOperators$",
          "execution.SparkStrategies$JoinSelection$",
          "execution.WholeStageCodegenExec",
          "execution.FileSourceScanExec",
          "execution.adaptive.AdaptiveSparkPlanExec",
          "execution.aggregate.HashAggregateExec",
          "execution.datasources.DataSource",
          "execution.datasources.v2.DataSourceV2Strategy",
          "execution.exchange.EnsureRequirements",
          "execution.exchange.ShuffleExchangeExec$",
          "execution.ui.SQLAppStatusListener");

  /** The same for what most tasks of a query use. */
  private static final List<String> LINKED_FOR_TASKS =
      Arrays.asList(
          "broadcast.TorrentBroadcast",
          "memory.TaskMemoryManager",
          "rdd.MapPartitionsRDD",
          "rdd.ParallelCollectionRDD",
          "scheduler.ResultTask",
          "scheduler.ShuffleMapTask",
          "shuffle.BlockStoreShuffleReader",
          "shuffle.sort.BypassMergeSortShuffleWriter",
          "sql.catalyst.expressions.Cast",
          "sql.catalyst.expressions.Literal$",
          "sql.catalyst.plans.physical.HashPartitioning",
          "sql.execution.ShuffledRowRDD",
          "sql.execution.UnsafeFixedWidthAggregationMap",
          "sql.execution.WholeStageCodegenExec",
          "sql.execution.aggregate.HashAggregateExec",
          "sql.execution.datasources.FileScanRDD",
          "sql.execution.exchange.ShuffleExchangeExec$",
          "storage.DiskBlockObjectWriter",
          "storage.ShuffleBlockFetcherIterator",
          "storage.memory.MemoryStore",
          "unsafe.map.BytesToBytesMap");

  private SqlRehearsal() {}

  /** Uses this thread, which must have no other job. {@code pause} is run between the steps. */
  public static void run(SparkConf settings, List<String> statements, Runnable pause) {
    withSettings(settings, () -> plan(settings, statements, pause));
  }

  /** The same for an executor, which compiles the code that copies a row. */
  public static void runForTasks(SparkConf settings, Runnable pause) {
    withSettings(
        settings,
        () -> {
          pause.run();
          UnsafeProjection.create(new DataType[] {DataTypes.LongType, DataTypes.StringType});
        });
    link("org.apache.spark.", LINKED_FOR_TASKS, pause);
  }

  private static void withSettings(SparkConf settings, Runnable work) {
    // A thread inherits its session, and Spark's rules would ask that for their settings.
    SparkSession.clearActiveSession();
    // Some of Spark's classes read a setting once, as they load, and must find the application's.
    SQLConf conf = new SQLConf();
    for (Tuple2<String, String> setting : settings.getAll()) {
      conf.setConfString(setting._1(), setting._2());
    }
    SQLConf.withExistingConf(
        conf,
        new AbstractFunction0<Boolean>() {
          @Override
          public Boolean apply() {
            work.run();
            return true;
          }
        });
  }

  private static void plan(SparkConf settings, List<String> statements, Runnable pause) {
    SparkSqlParser parser = new SparkSqlParser();
    List<LogicalPlan> parsed = new ArrayList<>();
    for (String statement : statements) {
      pause.run();
      parsed.add(parser.parsePlan(statement));
    }
    pause.run();
    SessionCatalog catalog =
        new SessionCatalog(
            new InMemoryCatalog(settings, new Configuration(false)),
            FunctionRegistry$.MODULE$.builtin().clone(),
            TableFunctionRegistry$.MODULE$.builtin().clone());
    pause.run();
    Analyzer analyzer = new Analyzer(catalog);
    SparkOptimizer optimizer =
        new SparkOptimizer(analyzer.catalogManager(), catalog, new ExperimentalMethods());
    for (LogicalPlan statement : parsed) {
      pause.run();
      LogicalPlan analyzed = analyzer.execute(statement);
      analyzer.checkAnalysis(analyzed);
      pause.run();
      LogicalPlan optimized = optimizer.execute(analyzed);
      if (optimized instanceof Project) {
        pause.run();
        Project columns = (Project) optimized;
        Reflection.invoke(
            GENERATE,
            null,
            Reflection.call(columns, "projectList"),
            Reflection.call(columns.child(), "output"));
      }
    }
    link("org.apache.spark.sql.", LINKED, pause);
  }

  /** Asking for a class's members links it, and runs none of its code. */
  private static void link(String prefix, List<String> names, Runnable pause) {
    for (String name : names) {
      pause.run();
      try {
        Object unused = Reflection.type(prefix + name).getDeclaredMethods();
      } catch (LinkageError ofAnotherSpark) {
        // Each Spark has only some of them.
      }
    }
  }
}
