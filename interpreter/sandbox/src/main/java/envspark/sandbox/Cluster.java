package envspark.sandbox;

import envspark.guard.Agent;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;
import org.apache.hadoop.yarn.server.webproxy.WebAppProxy;

/**
 * Runs the cluster in the working directory, writes its clients' settings to {@code conf}, and then
 * prints {@code ready}. With {@code --tied} it ends when stdin does.
 */
public final class Cluster {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int NODES = Integer.getInteger("envspark.sandbox.nodes", 1);
  private static final List<String> FOR_CLIENTS =
      List.of(
          "fs.defaultFS",
          "dfs.replication",
          "yarn.log-aggregation-enable",
          "yarn.web-proxy.address",
          "yarn.resourcemanager.address",
          "yarn.resourcemanager.scheduler.address",
          "yarn.resourcemanager.webapp.address");

  private Cluster() {}

  public static void main(String[] arguments) {
    try {
      start();
      System.out.println("ready");
      if (Arrays.asList(arguments).contains("--tied")) {
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
      }
      Thread.currentThread().join();
    } catch (Exception e) {
      // Hadoop's threads would keep the JVM up.
      e.printStackTrace(System.err);
      System.exit(1);
    }
  }

  private static void start() throws Exception {
    // Without Kerberos Hadoop believes any name, so any user could run code as the sandbox's owner.
    if (Agent.guard() == null) {
      throw new IllegalStateException(
          "The sandbox must be started with envspark-guard.jar as its Java agent.");
    }
    // Containers are process groups of their own, and would outlive the NodeManager.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () ->
                    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
    Configuration settings = settings();
    Configuration extra = new Configuration(false);
    if (Files.exists(Path.of("site.xml"))) {
      extra.addResource(Files.newInputStream(Path.of("site.xml")));
    }
    extra.forEach(setting -> settings.set(setting.getKey(), setting.getValue()));
    UserGroupInformation.setConfiguration(settings);
    MiniDFSCluster hdfs =
        new MiniDFSCluster.Builder(settings, new File("hdfs").getAbsoluteFile()).build();
    FileSystem files = hdfs.getFileSystem();
    for (String shared : List.of("/user", "/tmp")) {
      FileSystem.mkdirs(
          files, new org.apache.hadoop.fs.Path(shared), new FsPermission((short) 01777));
    }
    settings.set("fs.defaultFS", "hdfs://" + LOOPBACK + ":" + hdfs.getNameNodePort());
    // A server of its own for Spark's UI, since the ResourceManager's only answers GET.
    try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      settings.set(YarnConfiguration.PROXY_ADDRESS, LOOPBACK + ":" + free.getLocalPort());
    }
    MiniYARNCluster yarn = new MiniYARNCluster("yarn", NODES, 1, 1);
    yarn.init(settings);
    yarn.start();
    if (!yarn.waitForNodeManagersToConnect(TimeUnit.MINUTES.toMillis(1))) {
      throw new IOException("The NodeManagers did not connect.");
    }
    ManagerPages.restore(yarn.getResourceManager());
    WebAppProxy proxy = new WebAppProxy();
    proxy.init(yarn.getConfig());
    proxy.start();
    writeClientSettings(yarn.getConfig(), extra);
    watchNodes(yarn);
  }

  /** Each node has a file in {@code nodes}. Deleting it stops the node, to try out losing one. */
  private static void watchNodes(MiniYARNCluster yarn) throws IOException {
    Path folder = Files.createDirectories(Path.of("nodes"));
    for (int node = 0; node < NODES; node++) {
      Files.writeString(
          folder.resolve(Integer.toString(node)),
          yarn.getNodeManager(node).getNMContext().getNodeId().toString());
    }
    WatchService deletions = folder.getFileSystem().newWatchService();
    folder.register(deletions, StandardWatchEventKinds.ENTRY_DELETE);
    new Thread(
            () -> {
              try {
                for (WatchKey key = deletions.take(); key.reset(); key = deletions.take()) {
                  key.pollEvents()
                      .forEach(
                          event ->
                              yarn.getNodeManager(Integer.parseInt(event.context().toString()))
                                  .stop());
                }
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            })
        .start();
  }

  private static Configuration settings() {
    Configuration settings = new YarnConfiguration();
    for (String key :
        List.of(
            "dfs.namenode.rpc-bind-host",
            "dfs.namenode.http-bind-host",
            "yarn.resourcemanager.hostname",
            "yarn.resourcemanager.bind-host",
            "yarn.nodemanager.hostname",
            "yarn.nodemanager.bind-host",
            "yarn.timeline-service.hostname")) {
      settings.set(key, LOOPBACK);
    }
    settings.set("hadoop.tmp.dir", new File("tmp").getAbsolutePath());
    settings.setInt("dfs.replication", 1);
    // As on most clusters. Of the nodes' web servers in one JVM only the last one's answers.
    settings.setBoolean("yarn.log-aggregation-enable", true);
    settings.set("yarn.nodemanager.env-whitelist", "JAVA_HOME,PATH,LANG,SPARK_LOCAL_IP");
    settings.setBoolean("yarn.nodemanager.pmem-check-enabled", false);
    settings.setBoolean("yarn.nodemanager.vmem-check-enabled", false);
    // With no limit to enforce, the monitor would only read all of /proc every few seconds.
    settings.setBoolean("yarn.nodemanager.container-monitor.enabled", false);
    settings.setInt(
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", 100);
    settings.setInt("yarn.minicluster.yarn.nodemanager.resource.memory-mb", 16 * 1024);
    settings.setInt("yarn.scheduler.minimum-allocation-mb", 128);
    // Each application can leave a gigabyte of unpacked files on a node.
    settings.setInt("yarn.nodemanager.localizer.cache.target-size-mb", 4096);
    settings.setInt("yarn.nodemanager.localizer.cache.cleanup.interval-ms", 30_000);
    // Containers are handed out on heartbeats, which one machine can afford more of.
    settings.setInt("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 250);
    settings.set("yarn.scheduler.capacity.root.queues", "default");
    settings.setInt("yarn.scheduler.capacity.root.default.capacity", 100);
    settings.setInt("yarn.scheduler.capacity.maximum-am-resource-percent", 1);
    settings.setInt("yarn.scheduler.capacity.node-locality-delay", -1);
    return settings;
  }

  private static void writeClientSettings(Configuration cluster, Configuration client)
      throws IOException {

    FOR_CLIENTS.forEach(key -> client.set(key, cluster.get(key)));
    // A sandbox that does not answer has stopped, and waiting a quarter of an hour will not help.
    client.setInt("yarn.resourcemanager.connect.max-wait.ms", 5000);
    client.setInt("yarn.resourcemanager.connect.retry-interval.ms", 1000);
    client.setInt("ipc.client.connect.max.retries", 1);
    Path folder = Files.createDirectories(Path.of("conf"));
    for (String name : List.of("core-site.xml", "yarn-site.xml")) {
      try (OutputStream out = Files.newOutputStream(folder.resolve(name))) {
        client.writeXml(out);
      }
    }
  }
}
