/** Knows which cell each call, job and write belongs to, so that a cancel stops the right ones. */
package envspark.driver.cells;
