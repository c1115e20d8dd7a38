/**
 * What runs inside spark-submit's JVM, on whatever Spark and Java the site has. It may use only
 * what every supported Spark has on its class path.
 */
package envspark.driver;
