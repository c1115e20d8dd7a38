/** What the status command shows of the application. */
package envspark.driver.status;
