package envspark.driver.yarn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import envspark.driver.support.HadoopSettings;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptReport;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ContainerReport;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.logaggregation.ContainerLogsRequest;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileControllerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Fetches an application's logs: from where YARN has aggregated them once it has finished, and else
 * from its nodes. YARN's own command gets nothing of a finished one without aggregation.
 */
public final class YarnLogs {
  private static final List<String> FILES = Arrays.asList("stdout", "stderr");
  private static final Pattern LAUNCH =
      Pattern.compile("Launching container (\\w+) on host (\\S+)");
  private static final int AGGREGATION_SECONDS = 30;

  private final ToDriver.FetchLogs request;
  private final Configuration hadoop;
  private final NodePages pages;
  private final ApplicationId id;

  /** Why a node could not be asked, which is worth telling if no other has the logs. */
  private volatile String refusal = "";

  private YarnLogs(ToDriver.FetchLogs request, Configuration hadoop, NodePages pages) {
    this.request = request;
    this.hadoop = hadoop;
    this.pages = pages;
    id = ApplicationId.fromString(request.application);
  }

  public static Replies.Done fetch(ToDriver.FetchLogs request)
      throws IOException, YarnException, InterruptedException {
    Configuration hadoop = new YarnConfiguration(HadoopSettings.ofThisJvm());
    // Only YARN's client is impatient. A file system would stay open so, for the user's jobs too.
    try (YarnClient yarn = YarnClients.connect(YarnClients.impatient(hadoop));
        NodePages pages = new NodePages(hadoop, UserGroupInformation.getCurrentUser())) {
      new YarnLogs(request, hadoop, pages).fetch(yarn);
    }
    return new Replies.Done();
  }

  private void fetch(YarnClient yarn) throws IOException, YarnException, InterruptedException {
    ApplicationReport report;
    try {
      report = yarn.getApplicationReport(id);
    } catch (ApplicationNotFoundException forgotten) {
      if (!fromAggregated(
          UserGroupInformation.getCurrentUser().getShortUserName(), Optional.empty())) {
        throw new IOException(
            "YARN knows no " + id + ", and has no logs of it. Check the id.", forgotten);
      }
      return;
    }

    List<String> masters =
        yarn.getApplicationAttempts(id).stream()
            .map(ApplicationAttemptReport::getAMContainerId)
            .filter(Objects::nonNull)
            .map(Object::toString)
            .sorted()
            .collect(toList());
    boolean live = YarnClients.live().contains(report.getYarnApplicationState());
    if (!live && report.getLogAggregationStatus() != LogAggregationStatus.DISABLED) {
      for (int waited = 0; waited < AGGREGATION_SECONDS && isAggregating(yarn); waited++) {
        TimeUnit.SECONDS.sleep(1);
      }
      if (fromAggregated(
          report.getUser(),
          masters.stream().filter(unused -> request.onlyMaster).max(String::compareTo))) {
        return;
      }
    }
    // The address of each container's node. YARN gives those only of running ones.
    Map<String, String> nodes = new TreeMap<>();
    for (ContainerReport container :
        live
            ? yarn.getContainers(report.getCurrentApplicationAttemptId())
            : Collections.<ContainerReport>emptyList()) {
      nodes.put(
          container.getContainerId().toString(),
          container.getNodeHttpAddress().replaceFirst(".*://", ""));
    }
    List<String> all =
        yarn.getNodeReports(NodeState.RUNNING).stream()
            .map(NodeReport::getHttpAddress)
            .collect(toList());
    for (String master : masters) {
      String node = nodes.computeIfAbsent(master, container -> locate(container, all));
      if (node != null && !request.onlyMaster) {
        addExecutors(master, node, all, nodes);
      }
    }
    fromNodes(nodes);
  }

  private boolean isAggregating(YarnClient yarn) throws IOException, YarnException {
    return String.valueOf(yarn.getApplicationReport(id).getLogAggregationStatus())
        .matches("NOT_START|RUNNING.*");
  }

  private @Nullable String locate(String container, List<String> nodes) {
    return nodes.parallelStream()
        .filter(
            node -> {
              try (InputStream unused = pages.log(container, node, "stderr", 1)) {
                return true;
              } catch (FileNotFoundException elsewhere) {
                return false;
              } catch (IOException e) {
                refusal = " The node " + node + " could not be asked: " + e.getMessage();
                return false;
              }
            })
        .findAny()
        .orElse(null);
  }

  /** The master's log names those that have ended too. */
  private void addExecutors(
      String master, String node, List<String> all, Map<String, String> nodes) {
    try (BufferedReader log =
        new BufferedReader(
            new InputStreamReader(pages.log(master, node, "stderr", Long.MAX_VALUE), UTF_8))) {
      log.lines()
          .map(LAUNCH::matcher)
          .filter(Matcher::find)
          .forEach(
              launch ->
                  nodes.computeIfAbsent(
                      launch.group(1),
                      container ->
                          locate(
                              container,
                              all.stream()
                                  .filter(address -> address.startsWith(launch.group(2) + ":"))
                                  .collect(toList()))));
    } catch (IOException gone) {
      // Said when its own log is fetched.
    }
  }

  private void fromNodes(Map<String, String> nodes) throws IOException {
    if (nodes.isEmpty()) {
      throw new IOException(
          "No node gave logs of "
              + id
              + ". It may not have started yet, or they have been deleted."
              + refusal);
    }
    try (OutputStream out = new FileOutputStream(request.file)) {
      for (Map.Entry<String, String> node : nodes.entrySet()) {
        for (String file : FILES) {
          try (InputStream in = pages.log(node.getKey(), node.getValue(), file, request.bytes)) {
            org.apache.hadoop.io.IOUtils.copyBytes(in, out, 1 << 16);
          } catch (IOException e) {
            out.write(
                (node.getValue()
                        + " did not give the "
                        + file
                        + " of "
                        + node.getKey()
                        + ": "
                        + e
                        + "\n")
                    .getBytes(UTF_8));
          }
        }
      }
    }
  }

  private boolean fromAggregated(String user, Optional<String> container) throws IOException {
    ContainerLogsRequest wanted = new ContainerLogsRequest();
    wanted.setAppId(id);
    wanted.setAppOwner(user);
    wanted.setLogTypes(new HashSet<>(FILES));
    wanted.setBytes(request.bytes == Long.MAX_VALUE ? request.bytes : -request.bytes);
    container.ifPresent(wanted::setContainerId);
    try (OutputStream out = new BufferedOutputStream(new FileOutputStream(request.file))) {
      return new LogAggregationFileControllerFactory(hadoop)
          .getFileControllerForRead(id, user)
          .readAggregatedLogs(wanted, out);
    } catch (IOException none) {
      System.err.println("No aggregated logs: " + none);
      return false;
    }
  }
}
