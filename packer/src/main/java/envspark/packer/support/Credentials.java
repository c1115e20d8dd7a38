package envspark.packer.support;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The one place that knows what a credential in a URL looks like: {@code user:password@} or {@code
 * /t/TOKEN/}, either of which may be written as {@code $VARIABLE}.
 *
 * <p>Locks hold URLs without secrets. An instance remembers, in memory only, the URLs as the user
 * typed them, and puts the secrets back at the moment of a download.
 */
public final class Credentials {
  private static final Pattern USER = Pattern.compile("(?<=://)(?!git@)[^/\\s\"']+@");
  private static final Pattern TOKEN = Pattern.compile("(://[^/\\s]+(?:/conda)?)(/t/[^/\\s\"']+)");
  private static final Pattern VARIABLE = Pattern.compile("\\$(?:\\{(\\w+)}|([A-Za-z_]\\w*))");

  private final List<String> typed;
  private final Map<String, String> variables;

  /** Remembers the {@code typed} URLs, whose {@code $NAME}s stand for process {@code variables}. */
  public Credentials(Collection<String> typed, Map<String, String> variables) {
    this.typed =
        typed.stream()
            .filter(url -> url.contains("$") || !strip(url).equals(url))
            .map(url -> url.replaceAll("/+$", ""))
            .sorted(Comparator.comparingInt((String url) -> strip(url).length()).reversed())
            .collect(toList());
    this.variables = variables;
  }

  /** Masks the credentials of every URL in a text. */
  public static String redact(String text) {
    return TOKEN.matcher(USER.matcher(text).replaceAll("***@")).replaceAll("$1/t/***");
  }

  /** Removes the credentials of every URL in a text. */
  public static String strip(String text) {
    return TOKEN.matcher(USER.matcher(text).replaceAll("")).replaceAll("$1");
  }

  /** These and the credentials of the URLs in a text. */
  public Credentials plus(String text) {
    List<String> all = new ArrayList<>(typed);
    all.addAll(urlsIn(text));
    return new Credentials(all, variables);
  }

  public static List<String> urlsIn(String text) {
    return Pattern.compile("[\\w+]+://[^\\s#\"',\\]]+")
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .collect(toList());
  }

  /** The URL as it may be stored: no credentials, and the names of variables for their values. */
  public String forLock(String url) {
    String bare = strip(url);
    for (String base : typed) {
      for (String spelling : List.of(base, expand(base, false))) {
        String bareBase = strip(spelling);
        if (isUnder(bare, bareBase)) {
          return strip(base) + bare.substring(bareBase.length());
        }
      }
    }
    return bare;
  }

  /** The URL to download from, with its secrets. */
  public String forDownload(String url) {
    for (String base : typed) {
      String stored = strip(base);
      if (isUnder(url, stored)) {
        return expand(base + url.substring(stored.length()), true);
      }
    }
    return expand(url, true);
  }

  /** The text with the values of its {@code $VARIABLE}s. */
  public String expand(String text) {
    return expand(text, true);
  }

  /** Masks a tool's output, which may also quote the value of a variable anywhere in a URL. */
  public String redactOutput(String output) {
    String text = redact(output);
    for (String url : typed) {
      for (Matcher m = VARIABLE.matcher(url); m.find(); ) {
        String value = variables.getOrDefault(name(m), "");
        // Masking a very short value would garble the message and hide nothing.
        text = value.length() < 4 ? text : text.replace(value, "$" + name(m));
      }
    }
    return text;
  }

  private static boolean isUnder(String url, String base) {
    return url.equals(base) || url.startsWith(base + "/");
  }

  private String expand(String url, boolean required) {
    return VARIABLE
        .matcher(url)
        .replaceAll(
            m -> {
              String value = variables.get(name(m));
              if (value == null && required) {
                throw new EnvsparkException(
                    "The variable "
                        + name(m)
                        + " is not set, and "
                        + url
                        + " needs it. Set it and run again.");
              }
              return Matcher.quoteReplacement(value == null ? m.group() : value);
            });
  }

  private static String name(MatchResult variable) {
    return variable.group(1) != null ? variable.group(1) : variable.group(2);
  }
}
