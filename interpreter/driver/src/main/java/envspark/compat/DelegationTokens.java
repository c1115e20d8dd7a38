package envspark.compat;

import org.apache.hadoop.security.Credentials;
import org.apache.spark.SparkContext;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.apache.spark.deploy.security.HadoopDelegationTokenManager;
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;

/** The two steps by which Spark renews an application's Kerberos tokens when it has a keytab. */
public final class DelegationTokens {
  private DelegationTokens() {}

  /** Asks each service for a token, as the current user. A service that fails is left out. */
  public static Credentials fetch(SparkContext context) {
    Credentials tokens = new Credentials();
    new HadoopDelegationTokenManager(context.getConf(), context.hadoopConfiguration(), null)
        .obtainDelegationTokens(tokens);
    return tokens;
  }

  /** Gives them to executors and to YARN's application master, ahead of any later task. */
  public static void distribute(SparkContext context, Credentials tokens) {
    ((CoarseGrainedSchedulerBackend) context.schedulerBackend())
        .driverEndpoint()
        .send(
            new CoarseGrainedClusterMessages.UpdateDelegationTokens(
                SparkHadoopUtil.get().serialize(tokens)));
  }
}
