/** What the user's functions report from executors: the input that failed, and profiles. */
package envspark.driver.udfs;
