/**
 * The files and locks of the catalog of saved tables, which several applications share. {@code
 * envspark.compat.catalog} presents them to Spark.
 */
package envspark.driver.catalog;
