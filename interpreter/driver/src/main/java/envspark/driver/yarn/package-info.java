/** Asks YARN about applications: why one waits, and what its containers have logged. */
package envspark.driver.yarn;
