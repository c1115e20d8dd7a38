/** The folder on HDFS that holds published archives, and its pruning. */
package envspark.driver.store;
