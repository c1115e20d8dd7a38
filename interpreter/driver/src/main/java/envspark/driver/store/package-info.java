/**
 * Uploads environments and Spark's jars to the store, a folder on HDFS, and removes the files that
 * are no longer used.
 *
 * <p>The session has no Hadoop libraries or credentials, so it asks a driver JVM to do this. Its
 * requests arrive at {@code Publishing}, {@code StorePruning} and {@code Downloads}.
 */
package envspark.driver.store;
