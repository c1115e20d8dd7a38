/**
 * Keeps a driver logged in under Kerberos. A <i>ticket</i> is what kinit leaves in a file on this
 * machine, and lasts for hours. With it the driver gets <i>tokens</i> from HDFS and other services,
 * which executors use in its place, and which last for days.
 */
package envspark.driver.kerberos;
