/** Streaming queries. */
package envspark.driver.streams;
