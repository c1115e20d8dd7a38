/** Plumbing that the driver and the executors share. */
package envspark.driver.support;
