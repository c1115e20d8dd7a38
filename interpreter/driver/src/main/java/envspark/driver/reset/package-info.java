/** Makes a running application look new, for a restart that keeps its executors. */
package envspark.driver.reset;
