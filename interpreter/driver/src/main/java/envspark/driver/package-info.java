/**
 * What runs in the JVM that spark-submit starts. This package reads the session's requests and
 * starts Spark, and those below it do the work. All of it runs on Java 8.
 */
package envspark.driver;
