package envspark.compat;

import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages;
import scala.reflect.ClassTag$;

/** Spark's scheduler adds YARN's filter to the UI when the application master tells it to. */
public final class YarnUiFilter {
  private YarnUiFilter() {}

  /** The scheduler takes its messages in turn, so it answers this one when it is done with that. */
  public static void awaitScheduler() {
    RpcEnv calls = SparkEnv.get().rpcEnv();
    calls
        .setupEndpointRef(calls.address(), "YarnScheduler")
        .askSync(
            CoarseGrainedClusterMessages.RetrieveLastAllocatedExecutorId$.MODULE$,
            ClassTag$.MODULE$.Any());
  }
}
