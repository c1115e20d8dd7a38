package envspark.launch;

import java.util.regex.Pattern;

/** What to do about the faults of a site that Hadoop and Java report only in their own terms. */
public final class Remedies {
  private static final Pattern NO_TICKET =
      Pattern.compile(
          "Client cannot authenticate via|Kerberos tgt|GSS initiate failed|Ticket expired");

  /** A server forgets a token within an hour of its end. */
  private static final Pattern EXPIRED_TOKEN =
      Pattern.compile(
          "(?i)token \\(.*\\) (is expired|can't be found in cache)|InvalidToken.*has expired");

  private Remedies() {}

  /** Nothing where the error is not one of them. */
  public static String of(String error) {
    if (EXPIRED_TOKEN.matcher(error).find()) {
      return "The application's Kerberos tokens have expired. Run kinit and try again; if that does not help, run 'restart' in a session cell. For work that outlasts a ticket, set spark.kerberos.principal and spark.kerberos.keytab.";
    } else if (NO_TICKET.matcher(error).find()) {
      return "There is no Kerberos ticket, or it has expired. Run kinit, or set spark.kerberos.principal and spark.kerberos.keytab.";
    } else if (error.contains("is not allowed to impersonate")
        || error.contains("Unauthorized connection for super-user")) {
      return "Hadoop does not let the server act for this user. Ask its admin for hadoop.proxyuser settings, or in Zeppelin set zeppelin.spark.run.asLoginUser to false.";
    } else if (error.matches(
        "(?s).*Permission denied: user=\\S+, access=WRITE, inode=\"/user\".*")) {
      return "You have no home folder on HDFS. Ask the cluster's admin to create /user/NAME for you, or set spark.yarn.stagingDir to a folder that you can write.";
    } else if (error.contains("UnsupportedClassVersionError")) {
      return "A Java is too old for this Spark or its jars. If this came from a container, set spark.envspark.shipJava=true to give the nodes the driver's Java. Otherwise set JAVA_HOME to Java 17.";
    }
    return "";
  }

  /** The error, and then its remedy if one is known. */
  public static String after(String error) {
    return error.contains(of(error)) ? error : error + "\n" + of(error);
  }
}
