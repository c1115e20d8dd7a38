/** Real HDFS and YARN in one process on this machine, for trying envspark and for its tests. */
package envspark.sandbox;
