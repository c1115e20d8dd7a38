package envspark.packer.tool;

import envspark.packer.prefix.OpenPrefix;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.Json;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Fetches every file that neither the conda tool nor pip fetches for us.
 *
 * <p>It runs curl, which follows the site's proxy variables, certificates and {@code .netrc} as
 * those tools do. Java's own connections know none of them.
 */
public final class Downloader {
  /** curl's exit statuses for an HTTP error, a missing local file, and two of FTP's refusals. */
  private static final Set<Integer> REFUSED = Set.of(22, 37, 9, 78);

  private final Tools tools;
  private final Credentials credentials;
  private final Progress progress;

  public Downloader(Tools tools, Credentials credentials, Progress progress) {
    this.tools = tools;
    this.credentials = credentials;
    this.progress = progress;
  }

  /**
   * Writes the file at a {@code url}, as a lock has it, to the {@code target}. That must lie in a
   * private scratch folder.
   */
  public void fetch(String url, Path target) throws IOException, InterruptedException, Failure {
    Optional<Path> own = Command.find("curl", tools.variables);
    if (own.isPresent()) {
      fetch(own.get(), url, target);
      return;
    }
    try (OpenPrefix helper = tools.helpers.open("curl", List.of("curl"), progress)) {
      fetch(helper.prefix().resolve("bin/curl"), url, target);
    }
  }

  private void fetch(Path curl, String url, Path target)
      throws IOException, InterruptedException, Failure {
    // The URL goes into a file, since it may hold a password and a command line is public.
    Path settings =
        Files.writeString(
            target.resolveSibling("curlrc"),
            "url = " + Json.of(credentials.forDownload(url)) + "\n");
    Map<String, String> variables = new HashMap<>(tools.variables);
    // conda and pip read this one in upper case too, and curl does not.
    if (variables.containsKey("HTTP_PROXY")) {
      variables.putIfAbsent("http_proxy", variables.get("HTTP_PROXY"));
    }
    Command.Result result =
        new Command(
                List.of(
                    curl.toString(),
                    "--silent",
                    "--show-error",
                    "--fail",
                    "--location",
                    "--globoff",
                    "--netrc-optional",
                    "--proto",
                    "=http,https,ftp,file",
                    "--connect-timeout",
                    "30",
                    "--speed-time",
                    "60",
                    "--config",
                    settings.toString(),
                    "--output",
                    target.toString()),
                variables)
            .run();
    if (result.exit != 0 || !Files.exists(target)) {
      throw new Failure(
          credentials.redactOutput(url + ": " + withoutProxyLogins(result.tail())),
          result.exit == 0 || REFUSED.contains(result.exit));
    }
  }

  /** curl quotes a proxy that it cannot parse, which {@link Credentials} may not see as a URL. */
  private String withoutProxyLogins(String output) {
    String text = output;
    for (Map.Entry<String, String> variable : tools.variables.entrySet()) {
      String value = variable.getValue();
      if (variable.getKey().matches("(?i).*_proxy") && value.contains("@")) {
        text = text.replace(value, "$" + variable.getKey());
      }
    }
    return text;
  }

  /** The file did not come. The message has its URL and curl's reason, without secrets. */
  public static final class Failure extends Exception {
    private static final long serialVersionUID = 1;

    /** Whether the server answered, so that it is worth asking for another of its files. */
    final boolean wasAnswered;

    private Failure(String message, boolean wasAnswered) {
      super(message);
      this.wasAnswered = wasAnswered;
    }
  }
}
