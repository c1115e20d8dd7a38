/**
 * Keeps saved tables, views, functions and databases where there is no Hive metastore, so that they
 * outlive the application, and several applications can use them at once.
 *
 * <p>{@code CatalogExtension} puts {@code FileCatalog} in the place of Spark's in-memory catalog.
 * It holds nothing in memory. For each call, a {@code WorkingCopy} loads the few {@code Records}
 * that the call concerns into a new in-memory catalog, lets Spark do the work there, and saves what
 * has changed. So the rules and the errors are those of the Spark that is running.
 */
package envspark.compat.catalog;
