/** The servers through which pyspark, SparkR and sparklyr call into the driver. */
package envspark.driver.gateway;
