/** Runs SQL statements, and turns frames into tables and values, and back. */
package envspark.driver.sql;
