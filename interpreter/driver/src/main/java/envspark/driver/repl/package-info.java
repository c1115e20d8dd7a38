/**
 * Runs Scala cells. Scala needs the SparkContext itself, so it runs in the driver's JVM. To the
 * session it is a worker like Python's, at the other end of a socket.
 */
package envspark.driver.repl;
