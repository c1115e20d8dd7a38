package envspark.driver.yarn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import envspark.driver.support.HadoopSettings;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLConnection;
import java.net.URLEncoder;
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
import org.apache.hadoop.security.authentication.client.AuthenticatedURL;
import org.apache.hadoop.security.authentication.client.AuthenticationException;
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
import org.apache.hadoop.yarn.webapp.util.WebAppUtils;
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
  private static final int TIMEOUT_MILLIS = 20_000;

  private final ToDriver.FetchLogs request;
  private final Configuration hadoop =
      new YarnConfiguration(YarnClients.impatient(HadoopSettings.ofThisJvm()));
  private final ApplicationId id;

  private YarnLogs(ToDriver.FetchLogs request) {
    this.request = request;
    id = ApplicationId.fromString(request.application);
  }

  public static Replies.Done fetch(ToDriver.FetchLogs request)
      throws IOException, YarnException, InterruptedException {
    YarnLogs logs = new YarnLogs(request);
    try (YarnClient yarn = YarnClients.connect(logs.hadoop)) {
      logs.fetch(yarn);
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
              try (InputStream unused = log(container, node, "stderr", 1)) {
                return true;
              } catch (IOException elsewhere) {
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
            new InputStreamReader(log(master, node, "stderr", Long.MAX_VALUE), UTF_8))) {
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
          "No node has logs of " + id + ". It has not started yet, or they have been deleted.");
    }
    try (OutputStream out = new FileOutputStream(request.file)) {
      for (Map.Entry<String, String> node : nodes.entrySet()) {
        for (String file : FILES) {
          try (InputStream in = log(node.getKey(), node.getValue(), file, request.bytes)) {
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

  private InputStream log(String container, String node, String file, long bytes)
      throws IOException {
    String url =
        WebAppUtils.getHttpSchemePrefix(hadoop)
            + node
            + "/ws/v1/node/containers/"
            + container
            + "/logs/"
            + file
            + "?user.name="
            + URLEncoder.encode(UserGroupInformation.getCurrentUser().getShortUserName(), "UTF-8")
            + (bytes == Long.MAX_VALUE ? "" : "&size=-" + bytes);
    try {
      URLConnection connection =
          UserGroupInformation.isSecurityEnabled()
              ? new AuthenticatedURL()
                  .openConnection(URI.create(url).toURL(), new AuthenticatedURL.Token())
              : URI.create(url).toURL().openConnection();
      connection.setConnectTimeout(TIMEOUT_MILLIS);
      connection.setReadTimeout(TIMEOUT_MILLIS);
      return connection.getInputStream();
    } catch (AuthenticationException e) {
      throw new IOException(node + " did not let this user in: " + e.getMessage(), e);
    }
  }
}
